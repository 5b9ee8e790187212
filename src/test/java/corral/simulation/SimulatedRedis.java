package corral.simulation;

import corral.cache.Lease;
import corral.cache.Store;
import corral.cache.StoreException;
import corral.cache.StoredEntry;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.function.Supplier;
import java.util.stream.Collectors;

/** What the Lua scripts do, in memory, behind links that delay calls, lose replies and lose messages. */
final class SimulatedRedis {

    static final Duration TIMEOUT = Duration.ofMillis(500);
    private static final Instant START = Instant.parse("2030-01-01T00:00:00Z");

    private record Expiring<T>(T value, Instant until) {}

    private final World world;
    private final Referee referee;
    private final Map<String, Expiring<StoredEntry>> entries = new HashMap<>();
    private final Map<String, Expiring<String>> leases = new HashMap<>();
    private final Map<String, Instant> invalidations = new HashMap<>();
    private final List<Link> links = new ArrayList<>();

    SimulatedRedis(World world, Referee referee) {
        this.world = world;
        this.referee = referee;
    }

    void flush() {
        entries.clear();
        leases.clear();
        invalidations.clear();
        referee.flushed();
    }

    private Instant now() {
        return START.plus(world.now());
    }

    private <T> T live(Map<String, Expiring<T>> map, String key) {
        Expiring<T> found = map.get(key);
        return found != null && found.until().isAfter(now()) ? found.value() : null;
    }

    private Instant invalidatedAt(String key) {
        return invalidations.getOrDefault(key, Instant.EPOCH);
    }

    private void publish(String key) {
        Instant at = invalidatedAt(key);
        for (Link link : links) {
            if (!link.process.crashed && !link.isCut() && !world.chance(0.3)) {
                world.spawn(link.process, () -> {
                    world.sleep(world.upTo(Duration.ofMillis(world.chance(0.1) ? 3000 : 5)));
                    link.subscriber.accept(key, at);
                });
            }
        }
    }

    final class Link implements Store {

        private final World.Jvm process;
        private BiConsumer<String, Instant> subscriber;
        Duration cutUntil = Duration.ZERO;

        Link(World.Jvm process) {
            this.process = process;
        }

        @Override
        public Snapshot read(String key) {
            return call(() -> new Snapshot(now(), invalidatedAt(key), live(entries, key)));
        }

        @Override
        public Lease.State acquire(String key, String token, Duration ttl) {
            return call(() -> {
                String holder = live(leases, key);
                if (holder != null) {
                    return holder.equals("failed") ? Lease.State.FAILED : Lease.State.TAKEN;
                }
                leases.put(key, new Expiring<>(token, now().plus(ttl)));
                return Lease.State.GRANTED;
            });
        }

        @Override
        public void renew(String key, String token, Duration ttl) {
            replaceLease(key, token, token, ttl);
        }

        @Override
        public void release(String key, String token) {
            replaceLease(key, token, "", Duration.ZERO);
        }

        @Override
        public void releaseAsFailed(String key, String token, Duration quiet) {
            replaceLease(key, token, "failed", quiet);
        }

        @Override
        public boolean write(String key, StoredEntry entry, Duration keepFor, String token) {
            return call(() -> {
                if (!entry.stamp().isAfter(invalidatedAt(key)) || (token != null && !token.equals(live(leases, key)))) {
                    referee.saw("a fenced write");
                    return false;
                }
                referee.landing(key, entry, live(entries, key));
                entries.put(key, new Expiring<>(entry, entry.stamp().plus(keepFor)));
                publish(key);
                return true;
            });
        }

        @Override
        public Instant invalidate(String key) {
            return call(() -> {
                invalidations.put(key, now());
                entries.remove(key);
                leases.remove(key);
                referee.invalidated(key);
                publish(key);
                return now();
            });
        }

        @Override
        public Map<String, Instant> invalidations(List<String> keys) {
            return call(() -> keys.stream().collect(Collectors.toMap(key -> key, key -> invalidatedAt(key))));
        }

        @Override
        public boolean knows(String key) {
            throw new UnsupportedOperationException("No strategy asks this");
        }

        @Override
        public void subscribe(BiConsumer<String, Instant> listener) {
            subscriber = listener;
            links.add(this);
        }

        private void replaceLease(String key, String token, String replacement, Duration ttl) {
            call(() -> token.equals(live(leases, key))
                    ? leases.put(key, new Expiring<>(replacement, now().plus(ttl)))
                    : null);
        }

        private boolean isCut() {
            return world.now().compareTo(cutUntil) < 0;
        }

        /** On a link that is cut, the command may or may not run; the caller only sees a timeout. */
        private <T> T call(Supplier<T> command) {
            world.sleep(latency());
            T reply = !isCut() || world.chance(0.5) ? command.get() : null;
            if (isCut()) {
                world.sleep(world.upTo(TIMEOUT));
                throw new StoreException(new IllegalStateException("cut"));
            }
            world.sleep(latency());
            return reply;
        }

        private Duration latency() {
            return world.upTo(Duration.ofMillis(world.chance(0.05) ? 200 : 3));
        }
    }
}
