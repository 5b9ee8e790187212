package corral.cache.internal;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** For a strategy that uses a timer: remembers the keys in use, with their loaders, and offers each on every tick. */
final class RefreshTimer<V> {

    static final Duration TICK_EVERY = Duration.ofMillis(250);
    private static final int MAX_KEYS = 10_000;

    private record Read<V>(Load<V> load, Duration at) {}

    private final Parts<V> parts;
    private final Map<String, Load<V>> pinned = new ConcurrentHashMap<>();
    private final Cache<String, Read<V>> recent =
            Caffeine.newBuilder().maximumSize(MAX_KEYS).executor(Runnable::run).build();

    RefreshTimer(Parts<V> parts) {
        this.parts = parts;
    }

    void pin(String key, Load<V> load) {
        if (pinned.size() >= MAX_KEYS) {
            throw new IllegalArgumentException("A cache can have " + MAX_KEYS + " pinned keys.");
        }
        pinned.put(key, load);
    }

    void noteRead(String key, Load<V> load, Duration now) {
        if (!pinned.containsKey(key) && !load.onCallersThread()) {
            recent.put(key, new Read<>(load, now));
        }
    }

    void tick(Settings settings) {
        if (!settings.strategy().usesTimer()) {
            recent.invalidateAll();
            return;
        }
        Duration now = parts.scheduler().now();
        Duration idleSince = now.minus(settings.properties().idleTimeout());
        recent.asMap().values().removeIf(read -> read.at().compareTo(idleSince) < 0);
        pinned.forEach((key, load) -> offer(key, load, settings, now));
        recent.asMap().forEach((key, read) -> offer(key, read.load(), settings, now));
    }

    private void offer(String key, Load<V> load, Settings settings, Duration now) {
        new Request<>(parts, parts.entries().near().open(key), settings, load, now).tick();
    }
}
