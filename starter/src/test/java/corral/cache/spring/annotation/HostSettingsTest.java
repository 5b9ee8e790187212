package corral.cache.spring.annotation;

import static org.assertj.core.api.Assertions.assertThat;

import corral.cache.CacheProperties;
import corral.cache.spring.Caches;
import corral.cache.spring.CorralAutoConfiguration;
import corral.support.Engines;
import corral.support.Ports;
import corral.support.TcpProxy;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.LazyInitializationBeanFactoryPostProcessor;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.cache.autoconfigure.CacheAutoConfiguration;
import org.springframework.boot.cache.autoconfigure.RedisCacheManagerBuilderCustomizer;
import org.springframework.boot.data.redis.autoconfigure.DataRedisAutoConfiguration;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.cache.Cache;
import org.springframework.cache.CacheManager;
import org.springframework.cache.annotation.CachingConfigurer;
import org.springframework.cache.annotation.EnableCaching;
import org.springframework.cache.concurrent.ConcurrentMapCacheManager;
import org.springframework.cache.interceptor.CacheInterceptor;
import org.springframework.cache.interceptor.CacheResolver;
import org.springframework.cache.support.NoOpCacheManager;
import org.springframework.cache.transaction.TransactionAwareCacheDecorator;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Import;
import org.springframework.data.redis.cache.RedisCacheConfiguration;
import reactor.core.publisher.Mono;

/** What a host has already told Spring about its caches. Nothing listens on these contexts' Redis port, as in A14. */
@ExtendWith(OutputCaptureExtension.class)
class HostSettingsTest {

    @EnableCaching
    @Import(Catalogue.class)
    static class Host {}

    record Wrapping(ObjectProvider<CacheManager> manager) implements CachingConfigurer {

        @Override
        public CacheResolver cacheResolver() {
            return call -> List.of(
                    new TransactionAwareCacheDecorator(manager.getObject().getCache("one")));
        }
    }

    private final ApplicationContextRunner host = new ApplicationContextRunner()
            .withConfiguration(AutoConfigurations.of(
                    DataRedisAutoConfiguration.class,
                    CorralAutoConfiguration.class,
                    CorralCachingAutoConfiguration.class,
                    CacheAutoConfiguration.class))
            .withUserConfiguration(Host.class)
            .withPropertyValues("spring.data.redis.host=127.0.0.1", "spring.data.redis.port=" + Ports.free());

    @Test
    void aHostsTestsNeedNoRedis() {
        host.run(context -> {
            Catalogue catalogue = context.getBean(Catalogue.class);

            assertThat(catalogue.plain("a")).isEqualTo(catalogue.plain("a"));
            catalogue.evict("a");
            assertThat(catalogue.plain("a")).isEqualTo("a from run 3");
            assertThat(catalogue.put("a")).isEqualTo(catalogue.plain("a"));
            assertThat(catalogue.both("b")).isEqualTo(catalogue.second("b"));
        });
    }

    /** E14. A call that did wait for Redis would take a minute. */
    @Test
    void theFirstAsyncCallDoesNotWaitForAFrozenRedis() {
        try (TcpProxy redis = new TcpProxy(Fleet.REDIS.host(), Fleet.REDIS.port())) {
            redis.freeze();
            host.withPropertyValues("spring.data.redis.port=" + redis.port(), "corral.redis.timeout=1m")
                    .run(context -> {
                        Mono<String> result = Mono.defer(
                                () -> context.getBean(Catalogue.class).mono("a", 1));
                        CompletableFuture<List<CompletableFuture<String>>> call =
                                Fleet.inBackground(() -> List.of(result.toFuture()));
                        try {
                            assertThat(call.get(10, TimeUnit.SECONDS).get(0)).isNotDone();
                        } finally {
                            redis.heal();
                        }
                        assertThat(call.join().get(0).join()).isEqualTo("a from run 1");
                    });
        }
    }

    @Test
    void lazyInitializationChangesNothing(CapturedOutput log) {
        host.withInitializer(context ->
                        context.addBeanFactoryPostProcessor(new LazyInitializationBeanFactoryPostProcessor()))
                .run(context -> {
                    Catalogue catalogue = context.getBean(Catalogue.class);

                    assertThat(catalogue.plain("a")).isEqualTo(catalogue.plain("a"));
                    assertThat(log)
                            .containsOnlyOnce("Corral serves the cache annotations")
                            .doesNotContain("protects only");
                });
    }

    @Test
    void theHostsOwnManagerWinsAndOneLineSaysSo(CapturedOutput log) {
        host.withBean(CacheManager.class, ConcurrentMapCacheManager::new).run(context -> {
            assertThat(context.getBean(CacheManager.class)).isInstanceOf(ConcurrentMapCacheManager.class);
            assertThat(context.getBean(CacheInterceptor.class)).isExactlyInstanceOf(CacheInterceptor.class);
            assertThat(log).containsOnlyOnce("the application has its own ConcurrentMapCacheManager");
        });
    }

    @Test
    void soDoesOneThatAConfigurerSupplies(CapturedOutput log) {
        CacheManager own = new ConcurrentMapCacheManager();
        host.withBean(CachingConfigurer.class, () -> new CachingConfigurer() {
                    @Override
                    public CacheManager cacheManager() {
                        return own;
                    }
                })
                .run(context -> {
                    assertThat(context.getBean(Catalogue.class).plain("a"))
                            .isEqualTo(own.getCache("one").get("a", String.class));
                    assertThat(log)
                            .containsOnlyOnce("a CachingConfigurer gives them")
                            .doesNotContain("is not protected");
                });
    }

    @Test
    void aCacheThatTheHostWrapsStillCachesAndTheLogSaysOnceWhatIsLost(CapturedOutput log) {
        host.withBean(Wrapping.class).run(context -> {
            Catalogue catalogue = context.getBean(Catalogue.class);

            assertThat(catalogue.plain("a")).isEqualTo(catalogue.plain("a"));
            assertThat(catalogue.future("b").join())
                    .isEqualTo(catalogue.future("b").join());
            assertThat(log).containsOnlyOnce("Catalogue.plain is cached, but is not protected");
        });
    }

    @Test
    void aTypeOfNoneStillTurnsCachingOff() {
        host.withPropertyValues("spring.cache.type=NONE")
                .run(context -> assertThat(context.getBean(CacheManager.class)).isInstanceOf(NoOpCacheManager.class));
    }

    @Test
    void springsRedisPropertiesHold() {
        host.withPropertyValues(
                        "spring.application.name=shop",
                        "spring.cache.type=Redis",
                        "spring.cache.cache-names=early",
                        "spring.cache.redis.time-to-live=30s",
                        "spring.cache.redis.key-prefix=staging-",
                        "spring.cache.redis.cache-null-values=false")
                .run(context -> {
                    assertThat(context.getBean(Caches.class).names()).containsExactly("early");
                    assertThat(properties(context, "one").ttl()).hasSeconds(30);
                    assertThat(properties(context, "one").keyPrefix()).isEqualTo("staging-corral:one");
                    assertThat(cache(context, "one").<String>get("a", () -> null))
                            .isNull();
                    assertThat(cache(context, "one").get("a")).isNull();
                });
    }

    @Test
    void theNarrowestTtlWinsWhereverItWasSet() {
        host.withBean(RedisCacheConfiguration.class, () -> lasting(20))
                .withBean(
                        RedisCacheManagerBuilderCustomizer.class,
                        () -> builder -> builder.withCacheConfiguration("tokens", lasting(5))
                                .withCacheConfiguration("moved", lasting(5)))
                .withPropertyValues("corral.caches.moved.ttl=7s")
                .run(context -> {
                    assertThat(properties(context, "other").ttl()).hasSeconds(20);
                    assertThat(properties(context, "tokens").ttl()).hasSeconds(5);
                    assertThat(properties(context, "moved").ttl()).hasSeconds(7);
                });
    }

    @Test
    void aPrefixThatNamesTheTenantStillKeepsTenantsApart() {
        AtomicReference<String> tenant = new AtomicReference<>("acme");
        host.withBean(
                        RedisCacheConfiguration.class,
                        () -> RedisCacheConfiguration.defaultCacheConfig()
                                .computePrefixWith(name -> tenant.get() + ":" + name))
                .run(context -> {
                    Catalogue catalogue = context.getBean(Catalogue.class);
                    String acmes = catalogue.plain("a");

                    tenant.set("globex");
                    assertThat(catalogue.plain("a")).isNotEqualTo(acmes);
                    tenant.set("acme");
                    assertThat(catalogue.plain("a")).isEqualTo(acmes);
                });
    }

    @Test
    void anAsyncMethodThatRunsWithoutTheTenantOfItsPrefixIsNotCached() {
        host.withBean(
                        RedisCacheConfiguration.class,
                        () -> RedisCacheConfiguration.defaultCacheConfig()
                                .computePrefixWith(name -> Shop.TENANT.get() + ":" + name))
                .run(context -> {
                    Catalogue catalogue = context.getBean(Catalogue.class);
                    assertThat(catalogue.future("a").join())
                            .isEqualTo(catalogue.future("a").join());
                    Shop.TENANT.set("acme");
                    try {
                        assertThat(catalogue.future("a").join())
                                .isNotEqualTo(catalogue.future("a").join());
                    } finally {
                        Shop.TENANT.remove();
                    }
                });
    }

    @Test
    void anExpiryThatWasMeantForCaffeineHolds() {
        host.withPropertyValues("spring.cache.caffeine.spec=maximumSize=10,expireAfterWrite=5s")
                .run(context -> assertThat(properties(context, "one").ttl()).hasSeconds(5));
    }

    private static RedisCacheConfiguration lasting(int seconds) {
        return RedisCacheConfiguration.defaultCacheConfig().entryTtl(Duration.ofSeconds(seconds));
    }

    private static Cache cache(ApplicationContext context, String name) {
        return context.getBean(CacheManager.class).getCache(name);
    }

    private static CacheProperties properties(ApplicationContext context, String name) {
        return Engines.of(cache(context, name)).properties();
    }
}
