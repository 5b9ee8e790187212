package corral.cache.spring;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import corral.cache.Cache;
import corral.cache.Corral;
import corral.cache.Outcome;
import corral.support.Eventually;
import corral.support.Ports;
import corral.support.Programs;
import corral.support.RedisServer;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.autoconfigure.ssl.SslAutoConfiguration;
import org.springframework.boot.data.redis.autoconfigure.DataRedisAutoConfiguration;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.context.ApplicationContext;

class AutoConfigurationTest {

    private final ApplicationContextRunner runner = new ApplicationContextRunner()
            .withConfiguration(AutoConfigurations.of(
                    SslAutoConfiguration.class, DataRedisAutoConfiguration.class, CorralAutoConfiguration.class))
            .withPropertyValues(
                    "spring.data.redis.host=127.0.0.1",
                    "spring.data.redis.port=" + Ports.free(),
                    "corral.redis.timeout=5s",
                    "corral.redis.connect-timeout=5s");

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            corral.defaults.ttl=0                      | corral.defaults.ttl cannot be '0s'. Use a duration from
            corral.caches.reports.ttl=soon             | corral.caches.reports.ttl cannot be 'soon'. Use a duration such
            corral.caches.reports.refresh=always       | Use caller or background.
            corral.caches.reports.strategy=background  | Use it with refresh: background
            corral.caches.reports.tll=1m               | corral.caches.reports.tll is not a setting. Use one of
            corral.outage-exceptions=java.lang.String  | Use the full names of exception classes.
            corral.ttl=1m                              | corral.ttl is in the wrong place
            corral.caches.ttl=1m                       | corral.caches.ttl is in the wrong place
            """)
    void anImpossibleSettingStopsStartUpAndIsNamed(String setting, String message) {
        runner.withPropertyValues(setting)
                .run(context -> assertThat(context).getFailure().hasMessageContaining(message));
    }

    @Test
    void everySettingHasMetadataForEditors() {
        assertThat(Corral.class.getResourceAsStream("/META-INF/spring-configuration-metadata.json"))
                .asString(UTF_8)
                .contains("corral.caches", "corral.redis.timeout", "How long a value is fresh")
                .contains(CacheSettings.names().stream()
                        .map(name -> "corral.defaults." + name)
                        .toList());
    }

    @Test
    void neitherEntriesNorInvalidationsCrossDatabaseNumbers() {
        try (RedisServer redis = RedisServer.process(Ports.free(), "")) {
            ApplicationContextRunner on = runner.withPropertyValues("spring.data.redis.port=" + redis.port());
            on.run(zero -> on.withPropertyValues("spring.data.redis.database=3").run(three -> {
                List<Cache<String>> caches = List.of(texts(zero), texts(three));
                assertThat(texts(zero).get("key", key -> "zero")).isEqualTo("zero");
                assertThat(texts(three).get("key", key -> "three")).isEqualTo("three");

                for (int i = 0; i < 2; i++) {
                    Cache<String> other = caches.get(1 - i);
                    other.get("key", key -> "again");
                    caches.get(i).clear();
                    caches.get(i).evict("key");
                    // A round trip of its own, by which time a message would have arrived.
                    other.evict("another");
                    assertThat(other.fetch("key", key -> "wrong").outcome()).isEqualTo(Outcome.HIT);
                }
            }));
        }
    }

    /** The bundled Redis has no TLS. */
    @Test
    void itUsesTheHostsTlsBundleAndPassword(@TempDir Path folder) throws Exception {
        Programs.require("redis-server");
        Path key = folder.resolve("key.pem");
        Path certificate = folder.resolve("certificate.pem");
        Process openssl = new ProcessBuilder(
                        Programs.require("openssl").toString(),
                        "req",
                        "-x509",
                        "-nodes",
                        "-newkey",
                        "rsa:2048",
                        "-subj",
                        "/CN=127.0.0.1",
                        "-addext",
                        "subjectAltName=IP:127.0.0.1",
                        "-keyout",
                        key.toString(),
                        "-out",
                        certificate.toString())
                .redirectError(ProcessBuilder.Redirect.DISCARD)
                .start();
        assertThat(openssl.waitFor()).isZero();
        int port = Ports.free();
        String configuration = """
                requirepass secret
                tls-port %d
                tls-cert-file %s
                tls-key-file %s
                tls-auth-clients no""".formatted(port, certificate, key);

        try (RedisServer unused = RedisServer.process(Ports.free(), configuration)) {
            ApplicationContextRunner secured = runner.withPropertyValues(
                    "spring.data.redis.port=" + port,
                    "spring.data.redis.password=secret",
                    "spring.data.redis.ssl.bundle=redis",
                    "spring.ssl.bundle.pem.redis.truststore.certificate=file:" + certificate);
            secured.run(a -> secured.run(b -> {
                texts(a).get("key", any -> "first");
                assertThat(texts(b).get("key", any -> "second")).isEqualTo("first");
                assertThat(texts(a).put("key", "third")).isTrue();
                Eventually.until(() -> texts(b).get("key", any -> "fourth").equals("third"));
                assertThat(b.getBean(CacheOperations.class).health("texts").degraded())
                        .isFalse();
            }));
        }
    }

    private static Cache<String> texts(ApplicationContext context) {
        return context.getBean(Corral.class).cache("texts", String.class);
    }
}
