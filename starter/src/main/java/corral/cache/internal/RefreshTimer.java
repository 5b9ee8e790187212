package corral.cache.internal;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;

/** For a strategy that uses a timer: remembers the keys in use, with their loaders, and offers each on every tick. */
final class RefreshTimer<V> {

    static final Duration TICK_EVERY = Duration.ofMillis(250);
    private static final int MAX_KEYS = 10_000;

    private record LastUse<V>(Caller.Blocking<V> loader, Workers.Context context, Duration at) {}

    private final EngineParts<V> parts;
    private final Map<Key, LastUse<V>> pinned = new ConcurrentHashMap<>();
    private final Cache<Key, LastUse<V>> recent =
            Caffeine.newBuilder().maximumSize(MAX_KEYS).executor(Runnable::run).build();

    RefreshTimer(EngineParts<V> parts) {
        this.parts = parts;
    }

    void pin(Key key, Caller.Blocking<V> loader) {
        if (pinned.size() >= MAX_KEYS) {
            throw new IllegalArgumentException("A cache can have " + MAX_KEYS + " pinned keys.");
        }
        pinned.put(key, new LastUse<>(loader, parts.workers().captureContext(), Duration.ZERO));
    }

    void noteRead(Key key, Caller<V> caller, Supplier<Workers.Context> context) {
        Caller.Blocking<V> loader = pinned.containsKey(key) ? null : caller.inBackground();
        if (loader != null) {
            recent.put(
                    key, new LastUse<>(loader, context.get(), parts.scheduler().now()));
        }
    }

    void tick(ActiveSettings settings) {
        if (!settings.strategy().usesTimer()) {
            if (recent.estimatedSize() > 0) {
                recent.invalidateAll();
            }
            return;
        }
        Duration idleSince = parts.scheduler().now().minus(settings.properties().idleTimeout());
        recent.asMap().values().removeIf(use -> use.at().compareTo(idleSince) < 0);
        Trust trust = parts.entries().knowledge().trust();
        pinned.forEach((key, use) -> offer(key, use, trust, settings));
        recent.asMap().forEach((key, use) -> offer(key, use, trust, settings));
    }

    private void offer(Key key, LastUse<V> use, Trust trust, ActiveSettings settings) {
        Read<V> read = new Read<>(parts, trust, parts.entries().near().open(key), settings, use.loader(), use::context);
        new StrategySlot<>(read, new BlockingRead<>(read)).tick();
    }
}
