package corral.cache.simulation;

import corral.cache.internal.Change;
import corral.cache.internal.Change.Kind;
import corral.cache.internal.Store;
import corral.cache.internal.StoreException;
import corral.cache.internal.StoredEntry;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Supplier;

/** What the Lua scripts do, in memory, behind links that delay calls, lose replies and lose messages. */
final class SimulatedRedis {

    static final Duration TIMEOUT = Duration.ofMillis(500);
    private static final long START = 1_900_000_000_000_000L;
    private static final long LINGER = 1_000_000;

    private record Expiring<T>(T value, long until) {}

    private final World world;
    private final Referee referee;
    private final Map<String, Expiring<StoredEntry>> entries = new HashMap<>();
    private final Map<String, Expiring<String>> leases = new HashMap<>();

    // The null key stands for all keys.
    private final Map<String, Long> invalidated = new HashMap<>();
    private final Map<String, Long> marked = new HashMap<>();

    private final List<Change> log = new ArrayList<>();
    private final List<Link> links = new ArrayList<>();
    private long flushedAt;

    SimulatedRedis(World world, Referee referee) {
        this.world = world;
        this.referee = referee;
    }

    void flush() {
        List.of(entries, leases, invalidated, marked).forEach(Map::clear);
        log.clear();
        flushedAt = now();
        referee.flushed();
    }

    private long now() {
        return START + micros(world.now());
    }

    private static long micros(Duration duration) {
        return duration.toNanos() / 1000;
    }

    private <T> T live(Map<String, Expiring<T>> map, String key) {
        Expiring<T> found = map.get(key);
        return found != null && found.until() > now() ? found.value() : null;
    }

    private long invalidatedAt(String key) {
        return invalidated.getOrDefault(key, 0L);
    }

    private long markedAt(String key) {
        return marked.getOrDefault(key, 0L);
    }

    private void publish(Change change) {
        for (Link link : links) {
            if (!link.process.crashed && !link.isCut() && !world.chance(0.3)) {
                world.spawn(link.process, () -> {
                    world.sleep(world.upTo(Duration.ofMillis(world.chance(0.1) ? 3000 : 5)));
                    link.subscriber.accept(change);
                });
            }
        }
    }

    final class Link implements Store {

        private final World.Jvm process;
        private Consumer<Change> subscriber;
        private long knownFlush = flushedAt;
        private int position = log.size();
        Duration cutUntil = Duration.ZERO;

        Link(World.Jvm process) {
            this.process = process;
        }

        @Override
        public Snapshot read(String key) {
            return readOrLease(key, 0, true, null, Duration.ZERO);
        }

        @Override
        public Snapshot readOrLease(String key, long knownStamp, boolean evenInvalidated, String token, Duration ttl) {
            return call(() -> {
                StoredEntry stored = live(entries, key);
                long stamp = stored == null ? 0 : stored.stamp();
                boolean wanted = stamp != knownStamp && (evenInvalidated || stamp > invalidatedAt(key));
                StoredEntry entry = wanted ? stored : null;
                Holder holder = token == null || entry != null ? Holder.NOBODY : lease(key, token, ttl);
                return new Snapshot(now(), invalidatedAt(key), markedAt(key), stamp, entry, holder);
            });
        }

        @Override
        public void renew(String key, String token, Duration ttl) {
            if (!isCut()) {
                replaceLease(key, token, token, ttl);
            }
        }

        @Override
        public void release(String key, String token, Duration failedFor) {
            call(() -> replaceLease(key, token, "failed", failedFor));
        }

        @Override
        public Written write(String key, StoredEntry entry, Duration keepFor, String token) {
            return call(() -> {
                Verdict verdict = writeFenced(key, entry, keepFor, token);
                referee.saw("a write: " + verdict);
                return new Written(verdict, invalidatedAt(key), markedAt(key));
            });
        }

        @Override
        public long record(Kind kind, String key) {
            return call(() -> {
                long at = Math.max(now(), Math.max(invalidatedAt(key), markedAt(key)) + 2);
                (kind == Kind.INVALIDATED ? invalidated : marked).put(key, at);
                if (kind == Kind.INVALIDATED) {
                    entries.computeIfPresent(
                            key, (same, held) -> new Expiring<>(held.value(), Math.min(held.until(), now() + LINGER)));
                    referee.invalidated(key);
                }
                log.add(new Change(kind, key, at));
                publish(new Change(kind, key, at));
                return at;
            });
        }

        @Override
        public Put put(String key, StoredEntry entry, Duration keepFor, Duration age) {
            throw new UnsupportedOperationException("The simulation makes no puts");
        }

        @Override
        public List<Change> changes(Duration longestLife) {
            record Page(List<Change> changes, long flush, int end) {}
            Page page = call(() -> {
                boolean gap = knownFlush != flushedAt;
                List<Change> changes = new ArrayList<>(log.subList(gap ? 0 : position, log.size()));
                changes.add(new Change(Kind.INVALIDATED, null, invalidatedAt(null)));
                changes.add(new Change(Kind.MARKED, null, Math.max(markedAt(null), gap ? flushedAt : 0)));
                return new Page(changes, flushedAt, log.size());
            });
            knownFlush = page.flush();
            position = page.end();
            return page.changes();
        }

        @Override
        public void subscribe(Consumer<Change> listener) {
            subscriber = listener;
            links.add(this);
        }

        private Holder lease(String key, String token, Duration ttl) {
            String holder = live(leases, key);
            if (holder != null) {
                return holder.equals("failed") ? Holder.FAILED : Holder.ANOTHER;
            }
            leases.put(key, new Expiring<>(token, now() + micros(ttl)));
            return Holder.US;
        }

        private Verdict writeFenced(String key, StoredEntry entry, Duration keepFor, String token) {
            // The leases of "layered" always give a token.
            if (!token.equals(live(leases, key))) {
                return Verdict.LEASE_LOST;
            }
            leases.remove(key);
            StoredEntry replaced = live(entries, key);
            if (replaced != null && replaced.stamp() > entry.stamp()) {
                return Verdict.OUTDATED;
            }
            boolean valid = entry.stamp() > invalidatedAt(key);
            long until = entry.stamp() + micros(keepFor);
            referee.landing(key, entry, replaced, valid);
            entries.put(key, new Expiring<>(entry, valid ? until : Math.min(until, now() + LINGER)));
            publish(new Change(Kind.STORED, key, entry.stamp()));
            return valid ? Verdict.STORED : Verdict.INVALIDATED;
        }

        private Object replaceLease(String key, String token, String replacement, Duration ttl) {
            return token.equals(live(leases, key))
                    ? leases.put(key, new Expiring<>(replacement, now() + micros(ttl)))
                    : null;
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
