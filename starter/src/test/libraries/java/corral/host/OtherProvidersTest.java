package corral.host;

import static org.assertj.core.api.Assertions.assertThat;
import static org.mockito.Mockito.mock;

import com.hazelcast.core.HazelcastInstance;
import com.hazelcast.spring.cache.HazelcastCacheManager;
import corral.host.Hosts.Host;
import java.io.IOException;
import java.net.URL;
import java.util.Collections;
import java.util.Enumeration;
import java.util.function.Consumer;
import javax.cache.configuration.MutableConfiguration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.springframework.boot.cache.autoconfigure.JCacheManagerCustomizer;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.cache.CacheManager;
import org.springframework.context.support.GenericApplicationContext;

/** A5: where Spring Boot would have chosen another provider, Corral stands aside and says so. */
@ExtendWith(OutputCaptureExtension.class)
class OtherProvidersTest {

    /** Hides Hazelcast's JCache provider, which leaves Ehcache's as the only one. */
    private static final class OnlyEhcache extends ClassLoader {
        OnlyEhcache() {
            super(OtherProvidersTest.class.getClassLoader());
        }

        @Override
        public Enumeration<URL> getResources(String name) throws IOException {
            return Collections.enumeration(Collections.list(super.getResources(name)).stream()
                    .filter(url -> !url.getPath().contains("hazelcast"))
                    .toList());
        }
    }

    @RegisterExtension
    final Hosts hosts = new Hosts();

    /** As JHipster has it: a customizer, and no setting. */
    @Test
    void ehcacheThroughJCacheIsLeftAlone(CapturedOutput log) {
        JCacheManagerCustomizer caches = manager -> manager.createCache("things", new MutableConfiguration<>());
        ClassLoader usual = Thread.currentThread().getContextClassLoader();
        Thread.currentThread().setContextClassLoader(new OnlyEhcache());
        Host host;
        try {
            host = hosts.start(context -> context.registerBean(JCacheManagerCustomizer.class, () -> caches));
        } finally {
            Thread.currentThread().setContextClassLoader(usual);
        }
        host.read("key", "kept");

        assertThat(host.bean(javax.cache.CacheManager.class).getCache("things").get("key"))
                .isEqualTo("kept");
        assertThat(log).contains("Corral is not serving", "Spring Boot has chosen a JCacheCacheManager");
    }

    @Test
    void hazelcastIsLeftAloneUnlessTheTypeIsRedis() {
        Consumer<GenericApplicationContext> hazelcast =
                context -> context.registerBean(HazelcastInstance.class, () -> mock(HazelcastInstance.class));

        assertThat(hosts.start(hazelcast).bean(CacheManager.class)).isInstanceOf(HazelcastCacheManager.class);
        assertThat(hosts.start(hazelcast, "spring.cache.type=redis")
                        .bean(CacheManager.class)
                        .getClass()
                        .getName())
                .startsWith("corral.");
    }
}
