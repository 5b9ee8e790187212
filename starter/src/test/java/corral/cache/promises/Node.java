package corral.cache.promises;

import static java.nio.charset.StandardCharsets.UTF_8;

import corral.cache.Cache;
import corral.cache.Codec;
import corral.cache.Corral;
import corral.cache.Scheduler;
import corral.cache.internal.Engine;
import corral.cache.internal.Vitals;
import corral.cache.spring.CacheOperations;
import corral.cache.spring.CorralAutoConfiguration;
import corral.support.RedisServer;
import corral.support.TcpProxy;
import corral.support.TestScheduler;
import java.util.List;
import org.springframework.boot.data.redis.autoconfigure.DataRedisAutoConfiguration;
import org.springframework.boot.test.util.TestPropertyValues;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;

/** One instance: an application with the starter, one cache of numbers, and a proxy on its way to Redis. */
final class Node implements AutoCloseable {

    static final Codec<Integer> DIGITS = new Codec<>() {
        @Override
        public byte[] encode(Integer value) {
            return value.toString().getBytes(UTF_8);
        }

        @Override
        public Integer decode(byte[] bytes) {
            return Integer.valueOf(new String(bytes, UTF_8));
        }
    };

    final AnnotationConfigApplicationContext context = new AnnotationConfigApplicationContext();
    final TcpProxy redis;
    final Cache<Integer> cache;

    /** @param clock null for the real one */
    Node(RedisServer server, TestScheduler clock, List<String> settings) {
        redis = new TcpProxy(server.host(), server.port());
        TestPropertyValues.of("spring.application.name=app", "spring.data.redis.host=127.0.0.1")
                .and("spring.data.redis.port=" + redis.port())
                .and(settings)
                .applyTo(context);
        if (clock != null) {
            context.registerBean(Scheduler.class, () -> clock);
        }
        context.register(DataRedisAutoConfiguration.class, CorralAutoConfiguration.class);
        context.refresh();
        cache = context.getBean(Corral.class).cache("numbers", DIGITS);
        if (clock != null) {
            clock.awaitRenewalsOf(cache);
        }
    }

    TestScheduler clock() {
        return (TestScheduler) context.getBean(Scheduler.class);
    }

    Vitals vitals() {
        return ((Engine<?>) cache).vitals();
    }

    CacheOperations.Health health() {
        return context.getBean(CacheOperations.class).health("numbers");
    }

    @Override
    public void close() {
        redis.heal();
        context.close();
        redis.close();
    }
}
