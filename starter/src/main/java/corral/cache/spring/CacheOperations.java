package corral.cache.spring;

import static corral.cache.internal.Durations.format;

import corral.cache.Cache.Inspection;
import corral.cache.CacheProperties;
import corral.cache.internal.DependencyState;
import corral.cache.internal.Engine;
import corral.cache.internal.Vitals;
import corral.cache.redis.RedisHealth;
import java.time.temporal.ChronoUnit;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NoSuchElementException;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** What an operator can see and do, by cache name. The actuator endpoint is made of it, and a host's own may be. */
public final class CacheOperations {

    public record Settings(
            String strategy,
            String ttl,
            double jitter,
            boolean guard,
            String staleWhileRevalidate,
            String staleIfError,
            List<String> strategies) {}

    /** The settings that can be switched, as they were typed. */
    public record Switch(
            @Nullable String strategy,
            @Nullable String ttl,
            @Nullable String jitter,
            @Nullable String guard) {}

    /** One cache's health. The cause is Redis's own words for what is wrong, or nothing. */
    public record Health(
            boolean degraded,
            String source,
            String sourceBreaker,
            String redis,
            String redisCause,
            String redisBreaker,
            int queuedChanges) {}

    public record Key(
            @Nullable Held near, @Nullable Held redis, boolean redisAnswered, boolean loading, boolean loadingHere) {}

    public record Held(String age, String freshFor, boolean stale, boolean markedForRefresh) {}

    /** In place of a key, it means every key. */
    public static final String ALL = "*";

    public static final String NOT_RECORDED =
            "Redis did not record it. It holds on this instance, and reaches the others when Redis is back.";

    private static final Logger log = LoggerFactory.getLogger(CacheOperations.class);

    private final Caches caches;
    private final RedisHealth redis;

    CacheOperations(Caches caches, RedisHealth redis) {
        this.caches = caches;
        this.redis = redis;
    }

    public Collection<String> names() {
        return caches.names();
    }

    public Settings settings(String cache) {
        Engine<?> engine = named(cache);
        CacheProperties properties = engine.properties();
        return new Settings(
                engine.strategy(),
                format(properties.ttl()),
                properties.jitter(),
                properties.guard(),
                format(properties.staleWhileRevalidate()),
                format(properties.staleIfError()),
                engine.strategies());
    }

    /** Switches this instance until it restarts. It changes every setting that is given, or none if one is bad. */
    public Settings change(String cache, String who, Switch wanted) {
        Map<String, String> given = new HashMap<>();
        given.compute("strategy", (name, absent) -> wanted.strategy());
        given.compute("ttl", (name, absent) -> wanted.ttl());
        given.compute("jitter", (name, absent) -> wanted.jitter());
        given.compute("guard", (name, absent) -> wanted.guard());
        Engine<?> engine = named(cache);
        Settings from = settings(cache);
        engine.reconfigure(properties -> CacheSettings.with(properties, given));
        Settings to = settings(cache);
        String changes = Stream.of(
                        difference("strategy", from.strategy(), to.strategy()),
                        difference("ttl", from.ttl(), to.ttl()),
                        difference("jitter", from.jitter(), to.jitter()),
                        difference("guard", from.guard(), to.guard()))
                .flatMap(Optional::stream)
                .collect(Collectors.joining(", "));
        if (!changes.isEmpty()) {
            log.info("Cache '{}': {} switched {}", engine.name(), who, changes);
        }
        return to;
    }

    /** Returns whether Redis recorded it. If not, it holds on this instance and is queued for the fleet. */
    public boolean invalidate(String cache, String key) {
        Engine<?> engine = named(cache);
        return key.equals(ALL) ? engine.clear() : forEachText(engine, key, engine::evict);
    }

    /** Returns as {@link #invalidate} does. */
    public boolean refresh(String cache, String key) {
        Engine<?> engine = named(cache);
        return key.equals(ALL) ? engine.refreshAll() : forEachText(engine, key, engine::refresh);
    }

    public Key inspect(String cache, String key) {
        Engine<?> engine = named(cache);
        Inspection found = caches.textsOf(engine.name(), key).stream()
                .map(engine::inspect)
                .reduce((first, second) -> first.near() != null || first.shared() != null ? first : second)
                .orElseThrow();
        return new Key(
                held(found.near()),
                held(found.shared()),
                found.redisAnswered(),
                found.leased() || found.loadingHere(),
                found.loadingHere());
    }

    public Health health(String cache) {
        Vitals vitals = named(cache).vitals();
        DependencyState source = vitals.guard().source();
        DependencyState shared = redis.state().isDegraded() ? redis.state() : vitals.leases();
        return new Health(
                source.isDegraded() || shared.isDegraded(),
                source.state(),
                vitals.breakerOpen() ? "open" : "closed",
                shared.state(),
                shared.cause(),
                redis.isBreakerOpen() ? "open" : "closed",
                vitals.queuedChanges());
    }

    private boolean forEachText(Engine<?> engine, String key, Predicate<String> change) {
        return !caches.textsOf(engine.name(), key).stream()
                .map(change::test)
                .toList()
                .contains(false);
    }

    private Engine<?> named(String cache) {
        return caches.find(cache.strip())
                .or(() -> names().stream()
                        .filter(cache.strip()::equalsIgnoreCase)
                        .findFirst()
                        .flatMap(caches::find))
                .orElseThrow(
                        () -> new NoSuchElementException("This instance has no such cache. It has " + names() + "."));
    }

    private static Optional<String> difference(String name, Object from, Object to) {
        return from.equals(to) ? Optional.empty() : Optional.of(name + " from " + from + " to " + to);
    }

    private static @Nullable Held held(Inspection.@Nullable Held held) {
        return held == null
                ? null
                : new Held(
                        format(held.age().truncatedTo(ChronoUnit.MILLIS)),
                        format(held.freshFor().truncatedTo(ChronoUnit.MILLIS)),
                        held.age().compareTo(held.freshFor()) >= 0,
                        held.markedForRefresh());
    }
}
