package corral.host;

import corral.support.Eventually;
import corral.support.Ports;
import corral.support.RedisServer;
import corral.support.TcpProxy;
import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisURI;
import io.lettuce.core.api.sync.RedisCommands;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.springframework.boot.Banner;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.autoconfigure.AutoConfigurationPackage;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.boot.cache.autoconfigure.CacheAutoConfiguration;
import org.springframework.boot.data.redis.autoconfigure.DataRedisAutoConfiguration;
import org.springframework.cache.Cache;
import org.springframework.cache.CacheManager;
import org.springframework.cache.annotation.CacheEvict;
import org.springframework.cache.annotation.CachePut;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.cache.annotation.EnableCaching;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Import;
import org.springframework.context.support.GenericApplicationContext;

/** Starts small applications that know Corral only as a dependency, on a Redis of their own, and closes them. */
final class Hosts implements AfterEachCallback, AutoCloseable {

    private static final RedisClient CLIENT = RedisClient.create();

    /** Each method is given what it is to return, and so shows whether it ran. */
    static class Things {

        @Cacheable(cacheNames = "things", key = "#p0")
        public Object read(Object key, Supplier<?> method) {
            return method.get();
        }

        @CachePut(cacheNames = "things", key = "#p0")
        public Object put(Object key, Object value) {
            return value;
        }

        @CacheEvict(cacheNames = "things", key = "#p0")
        public void evict(Object key) {}

        @CacheEvict(cacheNames = "things", key = "#p0")
        public CompletableFuture<String> evictLater(Object key) {
            return CompletableFuture.completedFuture("done");
        }

        @CacheEvict(cacheNames = "things", allEntries = true)
        public void clear() {}
    }

    @EnableCaching
    @AutoConfigurationPackage
    @Import(Things.class)
    @ImportAutoConfiguration({
        DataRedisAutoConfiguration.class,
        CacheAutoConfiguration.class,
        corral.cache.spring.CorralAutoConfiguration.class,
        corral.cache.spring.annotation.CorralCachingAutoConfiguration.class,
        corral.cache.spring.annotation.CorralAnnotationsAutoConfiguration.class
    })
    static class Application {}

    record Host(ConfigurableApplicationContext context) {

        <T> T bean(Class<T> type) {
            return context.getBean(type);
        }

        Things things() {
            return bean(Things.class);
        }

        /** What a cached method answers that would itself return this. */
        Object read(Object key, Object ifItRuns) {
            return things().read(key, () -> ifItRuns);
        }

        /** Waits until an eviction has arrived. */
        void awaitMiss(Object key) {
            String fresh = "loaded at " + System.nanoTime();
            Eventually.until(() -> fresh.equals(read(key, fresh)));
        }

        Cache cache() {
            return bean(CacheManager.class).getCache("things");
        }
    }

    private final List<AutoCloseable> open = new ArrayList<>();
    private RedisServer redis;

    /** The server that a host uses unless its settings or beans say otherwise. */
    RedisServer redis() {
        redis = redis == null ? server("") : redis;
        return redis;
    }

    RedisServer server(String configuration) {
        return closing(RedisServer.process(Ports.freeWithAnotherAt(10_000), configuration));
    }

    /** A way to that server which a test can break. */
    TcpProxy proxy() {
        return closing(new TcpProxy(redis().host(), redis().port()));
    }

    <T> T ask(Function<RedisCommands<String, String>, T> command) {
        return ask(redis().port(), command);
    }

    /** How often Redis has run this command, from a client or from a script. */
    long calls(String command) {
        Matcher calls = Pattern.compile("cmdstat_" + command + ":calls=(\\d+)")
                .matcher(ask(redis -> redis.info("commandstats")));
        return calls.find() ? Long.parseLong(calls.group(1)) : 0;
    }

    /** The instances that writes wait for now. */
    List<String> members() {
        return ask(commands -> {
            List<String> time = commands.time();
            long now = Long.parseLong(time.get(0)) * 1_000_000 + Long.parseLong(time.get(1));
            return commands.hgetall("corral:{corral}:members").entrySet().stream()
                    .filter(member -> !member.getKey().equals("forgotten"))
                    .filter(member -> Long.parseLong(member.getValue().split(" ", -1)[0]) > now)
                    .map(Map.Entry::getKey)
                    .toList();
        });
    }

    <T extends AutoCloseable> T closing(T resource) {
        open.add(0, resource);
        return resource;
    }

    static <T> T ask(int port, Function<RedisCommands<String, String>, T> command) {
        try (var connection = CLIENT.connect(RedisURI.create("127.0.0.1", port))) {
            return command.apply(connection.sync());
        }
    }

    Host start(String... settings) {
        return start(context -> {}, settings);
    }

    Host start(Consumer<GenericApplicationContext> beans, String... settings) {
        return start(
                application()
                        .properties(Map.of(
                                "spring.data.redis.host", "127.0.0.1", "spring.data.redis.port", redis().port())),
                beans,
                settings);
    }

    Host start(SpringApplicationBuilder application, Consumer<GenericApplicationContext> beans, String... settings) {
        return new Host(closing(application
                .initializers((GenericApplicationContext context) -> beans.accept(context))
                .run(Stream.of(settings).map(setting -> "--" + setting).toArray(String[]::new))));
    }

    /** It has no address of Redis in its settings. */
    static SpringApplicationBuilder application(Class<?>... more) {
        return new SpringApplicationBuilder(Application.class)
                .sources(more)
                .web(WebApplicationType.NONE)
                .bannerMode(Banner.Mode.OFF)
                .logStartupInfo(false)
                .registerShutdownHook(false)
                .properties(
                        "spring.application.name=shop", "corral.redis.timeout=5s", "corral.redis.connect-timeout=5s");
    }

    @Override
    public void afterEach(ExtensionContext test) throws Exception {
        close();
    }

    @Override
    public void close() throws Exception {
        for (AutoCloseable resource : open) {
            resource.close();
        }
        open.clear();
        redis = null;
    }
}
