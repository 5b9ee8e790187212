package corral.cache.spring;

import corral.cache.redis.RedisConnection;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.SmartInitializingSingleton;

/** Says at start-up what Corral serves, and where its Redis is. A Redis that is unknown or too old stops start-up. */
public final class Status implements SmartInitializingSingleton {

    /** There is one if the host has {@code @EnableCaching}. */
    public interface Annotations {

        /** Opens the caches that the host has named. Returns why Corral does not serve the annotations, or null. */
        @Nullable
        String start();
    }

    private static final Logger log = LoggerFactory.getLogger(Status.class);

    private final ObjectProvider<Annotations> annotations;
    private final Caches caches;
    private final RedisConnection redis;
    private volatile @Nullable String notServing;

    Status(ObjectProvider<Annotations> annotations, Caches caches, RedisConnection redis) {
        this.annotations = annotations;
        this.caches = caches;
        this.redis = redis;
    }

    @Override
    public void afterSingletonsInstantiated() {
        Annotations enabled = annotations.getIfAvailable();
        String reason = enabled == null ? null : enabled.start();
        if (reason != null) {
            notServing = "Corral is not serving the cache annotations, because " + reason;
            log.warn("{}", notServing);
        }
        if (enabled != null && reason == null) {
            log.info("Corral serves the cache annotations, with Redis at {}", redis.checkServer());
        } else if (!caches.names().isEmpty()) {
            log.info("Corral serves the caches {}, with Redis at {}", caches.names(), redis.checkServer());
        } else if (enabled == null) {
            log.info("Corral has nothing to serve yet. For the cache annotations, add @EnableCaching");
        }
    }

    /** Null unless the host has cache annotations that go to another cache. */
    @Nullable
    String notServing() {
        return notServing;
    }
}
