package corral.cache.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import corral.cache.internal.Change;
import corral.cache.internal.Change.Kind;
import corral.cache.internal.Key;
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

    /** A referee's view of Redis. */
    interface Observer {
        void saw(String event);

        void flushed();

        /** A null key stands for every key. */
        default void invalidated(String key) {}

        /** A load's result is stored. It is not valid if it is kept only for those who were waiting. */
        default void landing(String key, StoredEntry entry, StoredEntry replaced, boolean valid) {}
    }

    private record Expiring<T>(T value, long until) {}

    private record Lease(String token, boolean queueing) {}

    private static final Lease FAILED = new Lease("failed", false);

    private final World world;
    private final Observer referee;
    private final Map<Key, Expiring<StoredEntry>> entries = new HashMap<>();
    private final Map<Key, Expiring<Lease>> leases = new HashMap<>();

    // The null key stands for all keys.
    private final Map<String, Long> invalidated = new HashMap<>();
    private final Map<String, Long> marked = new HashMap<>();

    private final List<Change> log = new ArrayList<>();
    private final List<Link> links = new ArrayList<>();
    private long flushedAt;

    SimulatedRedis(World world, Observer referee) {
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

    private <T> T live(Map<Key, Expiring<T>> map, Key key) {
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
        public Snapshot read(Key key, long knownStamp, boolean evenInvalidated, Bid bid) {
            return call(() -> {
                StoredEntry stored = knownStamp == NO_ENTRY_WANTED ? null : live(entries, key);
                long stamp = stored == null ? 0 : stored.stamp();
                boolean wanted = stamp != knownStamp && (evenInvalidated || stamp > invalidatedAt(key.text()));
                StoredEntry entry = wanted ? stored : null;
                Lease held = live(leases, key);
                Holder holder = bid != null && entry != null ? Holder.NOBODY : lease(key, held, bid);
                String token = held == null ? "" : held.token();
                return new Snapshot(
                        now(), invalidatedAt(key.text()), markedAt(key.text()), stamp, entry, holder, token);
            });
        }

        @Override
        public void renew(Key key, String token, Duration ttl, boolean queueing) {
            if (!isCut()) {
                replaceLease(key, token, new Lease(token, queueing), ttl);
            }
        }

        @Override
        public void release(Key key, String token, Duration failedFor) {
            call(() -> replaceLease(key, token, FAILED, failedFor));
        }

        @Override
        public Written write(Key key, StoredEntry entry, Duration keepFor, boolean fenced, String token) {
            assertThat(fenced)
                    .as("every write of the layered strategy is fenced")
                    .isTrue();
            return call(() -> {
                Verdict verdict = writeFenced(key, entry, keepFor, token);
                referee.saw("a write: " + verdict);
                return new Written(verdict, invalidatedAt(key.text()), markedAt(key.text()));
            });
        }

        @Override
        public Recorded record(Kind kind, String key) {
            return call(() -> change(kind, key));
        }

        @Override
        public Recorded put(Key key, StoredEntry entry, Duration keepFor, long stamp) {
            return call(() -> {
                Recorded recorded = change(Kind.INVALIDATED, key.text());
                if (stamp > recorded.previous()) {
                    StoredEntry stamped = new StoredEntry(
                            entry.bytes(), recorded.at() + 1, entry.dataStamp(), entry.freshFor(), entry.cost());
                    entries.put(key, new Expiring<>(stamped, now() + micros(keepFor)));
                }
                referee.saw(stamp > recorded.previous() ? "a put that was stored" : "a put that only evicted");
                return recorded;
            });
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

        private Recorded change(Kind kind, String key) {
            world.trace("Redis records that %s is %s", key, kind);
            long previous = invalidatedAt(key);
            long at = Math.max(now(), Math.max(previous, markedAt(key)) + 2);
            (kind == Kind.INVALIDATED ? invalidated : marked).put(key, at);
            if (kind == Kind.INVALIDATED) {
                entries.computeIfPresent(
                        new Key(key, ""),
                        (same, held) -> new Expiring<>(held.value(), Math.min(held.until(), now() + LINGER)));
                referee.invalidated(key);
            }
            log.add(new Change(kind, key, at));
            publish(new Change(kind, key, at));
            return new Recorded(at, previous);
        }

        private Holder lease(Key key, Lease held, Bid bid) {
            if (bid != null && (held == null || (held.queueing() && bid.takesOver()))) {
                referee.saw(held == null ? "a lease" : "a lease that was taken over");
                leases.put(key, new Expiring<>(new Lease(bid.token(), bid.queueing()), now() + micros(bid.ttl())));
                return Holder.US;
            }
            if (held == null || held.equals(FAILED)) {
                return bid == null ? Holder.NOBODY : Holder.FAILED;
            }
            return held.queueing() ? Holder.QUEUEING : Holder.ANOTHER;
        }

        private boolean holds(Key key, String token) {
            Lease held = live(leases, key);
            return held != null && held.token().equals(token);
        }

        private Verdict writeFenced(Key key, StoredEntry entry, Duration keepFor, String token) {
            if (token != null && !holds(key, token)) {
                return Verdict.LEASE_LOST;
            }
            if (token != null) {
                leases.remove(key);
            }
            StoredEntry replaced = live(entries, key);
            if (replaced != null && replaced.stamp() > entry.stamp()) {
                return Verdict.OUTDATED;
            }
            boolean valid = entry.stamp() > invalidatedAt(key.text());
            long until = entry.stamp() + micros(keepFor);
            referee.landing(key.text(), entry, replaced, valid);
            entries.put(key, new Expiring<>(entry, valid ? until : Math.min(until, now() + LINGER)));
            publish(new Change(Kind.STORED, key.text(), entry.stamp()));
            return valid ? Verdict.STORED : Verdict.INVALIDATED;
        }

        private Object replaceLease(Key key, String token, Lease replacement, Duration ttl) {
            return holds(key, token) ? leases.put(key, new Expiring<>(replacement, now() + micros(ttl))) : null;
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
