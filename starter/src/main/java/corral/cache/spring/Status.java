package corral.cache.spring;

import corral.cache.redis.RedisConnection;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.context.SmartLifecycle;

/** Says at start-up what Corral serves, and where its Redis is. A Redis that is unknown or too old stops start-up. */
public final class Status implements SmartLifecycle {

    /** The cache annotations of a host that has {@code @EnableCaching}. */
    public interface Annotations {

        /** Null if Corral serves them. */
        @Nullable
        String whyNotServed();

        /** Opens those under {@code spring.cache.cache-names}, and those that a customizer names. */
        void openNamedCaches();

        /** See {@link Caches#joinGroupOf}. */
        void followChanges();
    }

    private static final Logger log = LoggerFactory.getLogger(Status.class);

    private final ObjectProvider<Annotations> annotations;
    private final Caches caches;
    private final RedisConnection redis;
    private volatile boolean hasReported;
    private volatile @Nullable String notServing;

    Status(ObjectProvider<Annotations> annotations, Caches caches, RedisConnection redis) {
        this.annotations = annotations;
        this.caches = caches;
        this.redis = redis;
    }

    /** It reports once, and so stays running through a pause. */
    @Override
    public boolean isRunning() {
        return hasReported;
    }

    @Override
    public void stop() {}

    /** After the host's connection factory has started, and before its web server and listeners do. */
    @Override
    public int getPhase() {
        return 100;
    }

    @Override
    public void start() {
        hasReported = true;
        Annotations enabled = annotations.getIfAvailable();
        String reason = enabled == null ? null : enabled.whyNotServed();
        if (reason != null) {
            notServing = "Corral is not serving the cache annotations, because " + reason;
            log.warn("{}", notServing);
        }
        if (enabled != null && reason == null) {
            enabled.openNamedCaches();
            log.info("Corral serves the cache annotations, with Redis at {}", redis.checkServer());
            enabled.followChanges();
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
