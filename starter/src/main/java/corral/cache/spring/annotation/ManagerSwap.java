package corral.cache.spring.annotation;

import corral.cache.codec.Keys;
import corral.cache.codec.ObjectCodecs;
import corral.cache.internal.Engine;
import corral.cache.spring.Caches;
import corral.cache.spring.HostBeans;
import corral.cache.spring.HostRedis;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.beans.factory.config.InstantiationAwareBeanPostProcessor;
import org.springframework.cache.Cache;
import org.springframework.core.PriorityOrdered;
import org.springframework.core.env.Environment;
import org.springframework.data.redis.cache.RedisCacheManager;

/**
 * Lets Spring Boot build its Redis cache manager, with all of the host's settings and customizers, and then puts
 * Corral's in its place. Boot's is kept only to be asked for those settings.
 */
final class ManagerSwap implements InstantiationAwareBeanPostProcessor, PriorityOrdered {

    private final ConfigurableListableBeanFactory beans;
    private final Environment environment;

    ManagerSwap(ConfigurableListableBeanFactory beans, Environment environment) {
        this.beans = beans;
        this.environment = environment;
    }

    @Override
    public int getOrder() {
        return LOWEST_PRECEDENCE;
    }

    @Override
    public @Nullable Object postProcessBeforeInstantiation(Class<?> type, String name) {
        if (name.equals(HostBeans.CACHE_MANAGER)) {
            new HostRedis(beans, environment).settleWhichFactory();
        }
        return null;
    }

    @Override
    public Object postProcessAfterInitialization(Object bean, String name) {
        if (!name.equals(HostBeans.CACHE_MANAGER) || !(bean instanceof RedisCacheManager springs)) {
            return bean;
        }
        Caches caches = beans.getBean(Caches.class);
        ObjectCodecs codecs = beans.getBean(ObjectCodecs.class);
        Transactions transactions = beans.getBean(Transactions.class);
        ErrorHandling errors = ErrorHandling.in(beans);
        HostSettings host = new HostSettings(springs, environment, caches, beans);
        Function<String, NamedCache> make = cache -> {
            HostSettings.ForCache settings = host.forCache(cache);
            SpringRules rules = settings.rules();
            Keys keys = rules.keys();
            Engine<Object> engine = caches.openForAnnotations(
                    cache,
                    new CachedValues(codecs.forType(Object.class), rules.ownSerializer()),
                    settings.properties(),
                    typed -> keys.of(rules.computedPrefix(), typed).key().text());
            return new NamedCache(engine, settings, codecs, transactions, errors);
        };
        Function<String, Cache> standIn = cache -> {
            Engine<?> typed = caches.find(cache).orElse(null);
            Engine<?> engine = typed != null || !Caches.isValidName(cache)
                    ? typed
                    : caches.forEvictions(cache, host.forCache(cache).properties());
            return new EvictingCache(host.rulesFor(cache), engine, typed != null, transactions, errors);
        };
        Consumer<Stream<String>> follow = named -> Stream.concat(named, caches.namesOfEachGroup().stream())
                .forEach(cache -> caches.joinGroupOf(cache, host.forCache(cache).properties()));
        return new CorralCacheManager(host.defaults(), host.cacheNames(), make, standIn, follow);
    }
}
