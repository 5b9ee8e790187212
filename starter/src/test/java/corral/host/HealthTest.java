package corral.host;

import static org.assertj.core.api.Assertions.assertThat;

import corral.host.Hosts.Host;
import corral.support.Http;
import corral.support.Ports;
import corral.support.TcpProxy;
import java.util.List;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.cache.autoconfigure.RedisCacheManagerBuilderCustomizer;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.cache.CacheManager;
import org.springframework.context.annotation.Bean;
import org.springframework.context.support.GenericApplicationContext;
import org.springframework.data.redis.cache.RedisCacheManager;
import org.springframework.data.redis.connection.RedisConnectionFactory;

/** What {@code /actuator/health} says in a whole web application. */
@ExtendWith(OutputCaptureExtension.class)
class HealthTest {

    @EnableAutoConfiguration(excludeName = "org.springframework.boot.jdbc.autoconfigure.DataSourceAutoConfiguration")
    static class Everything {

        /** It names Spring's Redis cache, and is no use of Redis. */
        @Bean
        RedisCacheManagerBuilderCustomizer statistics() {
            return builder -> builder.enableStatistics();
        }
    }

    /** As Spring Session does, it asks for Redis only when it needs it. */
    record Sessions(ObjectProvider<RedisConnectionFactory> redis) {}

    @RegisterExtension
    final Hosts hosts = new Hosts();

    /** A8. */
    @Test
    void aManagerOfTheHostsOwnIsNamedInAWarningAndInHealth(CapturedOutput log) {
        Host host = start(
                hosts.redis().port(),
                context -> context.registerBean(
                        "tutorialManager",
                        CacheManager.class,
                        () -> RedisCacheManager.create(context.getBean(RedisConnectionFactory.class))));

        var health = health(host).json();
        assertThat(health.at("/status").asString()).isEqualTo("UP");
        assertThat(health.at("/components/corral/status").asString()).isEqualTo("UNKNOWN");
        assertThat(health.at("/components/corral/details/warning").asString()).contains("not serving");
        assertThat(health.at("/components/redis/status").asString()).isEqualTo("UP");
        assertThat(log.getAll().lines())
                .filteredOn(line -> line.contains("delete the bean 'tutorialManager'"))
                .singleElement()
                .asString()
                .contains("WARN");
    }

    /** A9. */
    @Test
    void aHostThatUsesRedisOnlyThroughCorralStaysUpWithoutIt() {
        TcpProxy redis = hosts.closing(new TcpProxy("127.0.0.1", hosts.redis().port()));
        Host host = start(redis.port(), context -> {});
        host.read("key", 1);

        for (Runnable fault : List.<Runnable>of(redis::cut, redis::freeze)) {
            fault.run();
            assertThat(health(host).json().at("/status").asString()).isEqualTo("UP");
            redis.heal();
        }
        assertThat(health(host).json().at("/components/corral/status").asString())
                .isEqualTo("UP");
    }

    @Test
    void aHostThatInjectsBootsManagerByItsClassStillStarts() {
        Host host = hosts.start("spring.cache.cache-names=early");

        assertThat(host.bean(RedisCacheManager.class).getCacheConfigurations()).containsOnlyKeys("early");
    }

    @Test
    void aHostThatUsesRedisItselfOrAsksForTheCheckKeepsIt() {
        int away = Ports.free();

        assertThat(health(start(away, context -> context.registerBean(Sessions.class)))
                        .status())
                .isEqualTo(503);
        assertThat(health(start(away, context -> {}, "management.health.redis.enabled=true"))
                        .status())
                .isEqualTo(503);
    }

    private Host start(int redisPort, Consumer<GenericApplicationContext> beans, String... settings) {
        return hosts.start(
                Hosts.application(Everything.class)
                        .web(WebApplicationType.SERVLET)
                        .properties(
                                "server.address=127.0.0.1",
                                "server.port=0",
                                "spring.data.redis.host=127.0.0.1",
                                "spring.data.redis.port=" + redisPort,
                                "management.health.diskspace.enabled=false",
                                "management.endpoint.health.show-details=always"),
                beans,
                settings);
    }

    private static Http.Reply health(Host host) {
        return Http.get(
                host.context().getEnvironment().getRequiredProperty("local.server.port", Integer.class),
                "/actuator/health");
    }
}
