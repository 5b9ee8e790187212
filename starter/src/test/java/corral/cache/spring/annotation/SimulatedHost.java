package corral.cache.spring.annotation;

import corral.cache.CacheProperties;
import corral.cache.Codec;
import corral.cache.Scheduler;
import corral.cache.Strategy;
import corral.cache.codec.ObjectCodecs;
import corral.cache.internal.Connections;
import corral.cache.internal.Engine;
import corral.cache.internal.Listener;
import corral.cache.internal.Membership;
import corral.cache.internal.Memory;
import corral.cache.internal.Store;
import corral.cache.spring.ConnectionPools;
import corral.cache.spring.Outages;
import corral.cache.strategy.LayeredStrategy;
import java.util.List;
import java.util.function.BooleanSupplier;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.beans.factory.support.DefaultListableBeanFactory;
import org.springframework.cache.annotation.AnnotationCacheOperationSource;
import org.springframework.cache.interceptor.CacheInterceptor;
import org.springframework.data.redis.cache.RedisCache;
import org.springframework.data.redis.cache.RedisCacheConfiguration;
import org.springframework.data.redis.cache.RedisCacheWriter;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;
import org.springframework.transaction.PlatformTransactionManager;

/** The annotations on one cache, wired by hand around the simulation's clock, store and transaction manager. */
public final class SimulatedHost {

    private static final ObjectCodecs CODECS = new ObjectCodecs(SimulatedHost.class.getClassLoader(), List.of());
    private static final List<Strategy> STRATEGIES = List.of(new LayeredStrategy());
    private static final AnnotationCacheOperationSource ANNOTATIONS = new AnnotationCacheOperationSource();

    private static final SpringRules RULES = new SpringRules(
            "simulated",
            RedisCacheWriter.nonLockingRedisCacheWriter(new LettuceConnectionFactory()),
            RedisCacheConfiguration.defaultCacheConfig());

    private final Engine<Object> engine;
    private final Engine<Object> tagSender;
    private final CorralCacheInterceptor interceptor;

    public SimulatedHost(
            CacheProperties properties,
            Store store,
            Membership membership,
            Scheduler scheduler,
            PlatformTransactionManager manager,
            BooleanSupplier poolIsFull) {
        engine = engine(
                properties,
                new CachedValues(CODECS.forType(Object.class), null),
                store,
                membership,
                scheduler,
                poolIsFull);
        tagSender = engine(properties, CODECS.forType(Object.class), store, membership, scheduler, poolIsFull);
        Transactions transactions = new Transactions(scheduler, List.of(manager));
        transactions.afterSingletonsInstantiated();
        var settings = new HostSettings.ForCache(properties, RULES, true);
        NamedCache cache = new NamedCache(engine, settings, CODECS, transactions, new ErrorHandling(() -> null));
        CacheInterceptor springs = new CacheInterceptor();
        springs.setCacheOperationSource(ANNOTATIONS);
        springs.setCacheManager(new CorralCacheManager(RULES, List.of(), name -> cache, name -> null, name -> {}));
        DefaultListableBeanFactory beans = new DefaultListableBeanFactory();
        beans.registerSingleton("transactions", transactions);
        interceptor = new CorralCacheInterceptor(springs, beans, () -> List.of(tagSender));
        interceptor.afterSingletonsInstantiated();
    }

    public static <V> Engine<V> engine(
            CacheProperties properties,
            Codec<V> codec,
            Store store,
            Membership membership,
            Scheduler scheduler,
            BooleanSupplier poolIsFull) {
        Connections pool = new Connections() {
            @Override
            public boolean areExhausted() {
                return poolIsFull.getAsBoolean();
            }

            @Override
            public boolean isHeldByThisThread() {
                return ConnectionPools.threadHasBoundResource();
            }

            @Override
            public boolean mayThisThreadHoldLocks() {
                return isHeldByThisThread();
            }
        };
        Outages outages = new Outages(List.of());
        return new Engine<>(
                "simulated",
                properties,
                codec,
                new Engine.Surroundings(
                        store,
                        membership,
                        new Memory(16 << 20),
                        scheduler,
                        STRATEGIES,
                        outages::isOutage,
                        pool,
                        new Listener() {}));
    }

    @SuppressWarnings("unchecked")
    public <T> T advise(T bean) {
        ProxyFactory proxy = new ProxyFactory(bean);
        proxy.addAdvice(interceptor);
        return (T) proxy.getProxy();
    }

    public RedisCache asRedisCache() {
        return (RedisCache)
                CorralCacheInterceptor.managerOf(interceptor).orElseThrow().getCache("rows");
    }

    public Engine<Object> tagSender() {
        return tagSender;
    }

    public Engine<Object> engine() {
        return engine;
    }
}
