package corral.cache.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import corral.cache.internal.Change;
import corral.cache.internal.Change.Kind;
import corral.cache.internal.ChangeLog;
import corral.cache.internal.Key;
import corral.cache.internal.Store;
import corral.cache.internal.StoreException;
import corral.cache.internal.StoredEntry;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;

/** What the Lua scripts do, in memory, behind links that delay calls, lose replies and lose messages. */
final class SimulatedRedis {

    static final Duration TIMEOUT = Duration.ofMillis(500);
    private static final long START = 1_900_000_000_000_000L;
    private static final long LINGER = 1_000_000;

    /** A referee's view of Redis. */
    interface Observer {
        void saw(String event);

        /** Redis has lost its log or its members, or may have. */
        default void lostLog() {}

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

    /** Whether the log is on another shard than the keys. */
    private final boolean sharded;

    private Map<Key, Expiring<StoredEntry>> entries = new HashMap<>();
    private final Map<Key, Expiring<Lease>> leases = new HashMap<>();
    private final Map<String, Long> fences = new HashMap<>();
    private Map<String, Long> invalidated = new HashMap<>();
    private final Map<String, Long> marked = new HashMap<>();
    private SimulatedLog log = new SimulatedLog(this::now);
    private final List<Link> links = new ArrayList<>();

    // What the replicas have.
    private Map<Key, Expiring<StoredEntry>> replicatedEntries = Map.of();
    private Map<String, Long> replicatedInvalidations = Map.of();
    private SimulatedLog replicatedLog = log.replica();

    SimulatedRedis(World world, Observer referee) {
        this.world = world;
        this.referee = referee;
        this.sharded = world.chance(0.3);
    }

    /** Redis is flushed, fails over to a replica that lags, or evicts some of its keys. */
    void loseData() {
        int die = world.random.nextInt(10);
        world.trace("Redis loses data in way %d", die);
        if (die < 2) {
            List.of(entries, leases, fences, invalidated, marked).forEach(Map::clear);
            log = new SimulatedLog(this::now);
            referee.lostLog();
            referee.saw("a flush");
        } else if (die < 5) {
            failOver();
        } else if (die < 9) {
            List.of(fences, invalidated).forEach(keys -> keys.keySet().removeIf(key -> world.chance(0.6)));
            referee.saw("lost fences");
        } else {
            log.loseOneKey(world.random.nextInt(3));
            referee.lostLog();
        }
        replicatedEntries = new HashMap<>(entries);
        replicatedInvalidations = new HashMap<>(invalidated);
        replicatedLog = log.replica();
    }

    private void failOver() {
        boolean keys = !sharded || world.chance(0.5);
        if (keys) {
            entries = new HashMap<>(replicatedEntries);
            invalidated = new HashMap<>(replicatedInvalidations);
            // They name the server that set them.
            fences.clear();
        }
        if (!sharded || !keys) {
            log = replicatedLog;
            referee.lostLog();
        }
        referee.saw("a failover");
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

    private Long fence(String key) {
        return fences.containsKey(key) ? Long.valueOf(Math.max(fences.get(key), invalidatedAt(key))) : null;
    }

    private void publish(String only, Consumer<ChangeLog.Subscriber> message) {
        for (Link link : links) {
            boolean hears = !link.process.crashed && !link.isCut() && !link.isDeaf() && !world.chance(0.1);
            if ((only == null || only.equals(link.name)) && hears) {
                world.spawn(link.process, () -> {
                    world.sleep(world.chance(0.03) ? world.upTo(Duration.ofSeconds(3)) : link.latency());
                    message.accept(link.subscriber);
                });
            }
        }
    }

    final class Link implements Store, ChangeLog {

        private final World.Jvm process;
        private final String name = "member" + world.random.nextLong();
        private Subscriber subscriber;
        private boolean hearsAcknowledgements;
        private Duration cutFrom = Duration.ZERO;
        Duration cutUntil = Duration.ZERO;
        private Duration deafUntil = Duration.ZERO;
        private Duration slowUntil = Duration.ZERO;

        Link(World.Jvm process) {
            this.process = process;
        }

        void cutOff(Duration duration) {
            cutFrom = isCut() ? cutFrom : world.now();
            cutUntil = World.latest(cutUntil, world.now().plus(duration));
        }

        /** It stops hearing messages, or gets slow. Neither excuses an old answer. */
        void hamper(Duration duration) {
            if (world.chance(0.5)) {
                deafUntil = world.now().plus(duration);
            } else {
                slowUntil = world.now().plus(duration);
            }
        }

        /** Whether it has been cut off from this time until now. */
        boolean isCutSince(Duration time) {
            return isCut() && cutFrom.compareTo(time) <= 0;
        }

        @Override
        public String cache() {
            return "";
        }

        @Override
        public Marks marks() {
            return call(() -> new Marks(log.epoch(), log.invalidatedAt, log.markedAt));
        }

        @Override
        public List<Snapshot> read(List<Request> requests) {
            return callForEach(requests, request -> readOne(request.key(), request.query()));
        }

        @Override
        public void renew(List<Held> held, Duration ttl) {
            if (!isCut()) {
                held.forEach(
                        each -> replaceLease(each.key(), each.token(), new Lease(each.token(), each.queueing()), ttl));
            }
        }

        @Override
        public void touch(Key key, long stamp, Duration idle) {
            throw new UnsupportedOperationException("No simulated entry expires when idle.");
        }

        @Override
        public void release(List<Held> held, Duration failedFor) {
            callForEach(held, each -> replaceLease(each.key(), each.token(), FAILED, failedFor));
        }

        @Override
        public List<Written> write(List<Loaded> results) {
            assertThat(results)
                    .as("every write of the layered strategy is fenced")
                    .allMatch(Loaded::fenced);
            return callForEach(results, result -> {
                Key key = result.key();
                Verdict verdict = writeFenced(key, result.entry(), result.keepFor(), result.token());
                referee.saw("a write: " + verdict);
                return new Written(verdict, invalidatedAt(key.text()), markedAt(key.text()));
            });
        }

        @Override
        public CompletableFuture<Recorded> record(Kind kind, Key key, Duration longestLife) {
            return key == null || kind == Kind.TAG_EVICTED
                    ? later(() -> call(() -> changeAll(kind, key == null ? null : key.text())))
                    : changeAndLog(kind, key.text(), () -> change(kind, key.text(), false));
        }

        @Override
        public CompletableFuture<Recorded> put(Key key, StoredEntry entry, Duration keepFor, long stamp) {
            return changeAndLog(Kind.INVALIDATED, key.text(), () -> {
                Long fence = fence(key.text());
                boolean storing = stamp == CURRENT || (fence != null && stamp > fence);
                Recorded recorded = change(Kind.INVALIDATED, key.text(), storing);
                if (storing) {
                    StoredEntry stamped = new StoredEntry(
                            entry.bytes(),
                            recorded.at() + 1,
                            entry.dataStamp(),
                            entry.freshFor(),
                            entry.cost(),
                            entry.lifetime());
                    entries.put(key, new Expiring<>(stamped, now() + micros(keepFor)));
                }
                referee.saw(storing ? "a put that was stored" : "a put that only evicted");
                return recorded;
            });
        }

        @Override
        public String me() {
            return name;
        }

        @Override
        public void subscribe(Subscriber listener) {
            subscriber = listener;
            links.add(this);
        }

        @Override
        public void ping(long number) {
            send(() -> publish(name, to -> to.pinged(number)));
        }

        @Override
        public CompletableFuture<Renewal> renew(Position applied, boolean wantsTerm, Duration longestLife) {
            hearsAcknowledgements = wantsTerm;
            referee.saw(wantsTerm ? "a renewal" : "a renewal without a term");
            return later(() -> call(() -> log.renew(name, applied, wantsTerm)));
        }

        @Override
        public void acknowledge(String writer, Position applied) {
            send(() -> publish(writer, to -> to.acknowledged(name, applied)));
        }

        @Override
        public CompletableFuture<?> leave() {
            return later(() -> call(() -> {
                log.leave(name);
                return true;
            }));
        }

        @Override
        public boolean isAbsent() {
            return false;
        }

        private CompletableFuture<Recorded> changeAndLog(Kind kind, String key, Supplier<Recorded> change) {
            if (!sharded) {
                return later(() -> call(() -> logged(change.get(), kind, key)));
            }
            return later(() -> {
                if (kind == Kind.INVALIDATED) {
                    call(() -> append(new Change(Kind.ANNOUNCED, key, 0)));
                }
                Recorded changed = call(change);
                return call(() -> logged(changed, kind, key));
            });
        }

        private Recorded logged(Recorded changed, Kind kind, String key) {
            Receipt receipt = append(new Change(kind, key, changed.at()));
            return new Recorded(changed.at(), changed.previousAt(), changed.stored(), receipt);
        }

        private Receipt append(Change change) {
            Position previous = log.open();
            Receipt receipt = log.append(change);
            Logged logged = new Logged(receipt.position().index(), "", change);
            String writer = hearsAcknowledgements ? name : null;
            publish(null, to -> to.changed(previous, logged, writer));
            return receipt;
        }

        /** On one server the keys are one step. On shards each has its own, so two batches can each win a part. */
        private <R, A> List<A> callForEach(List<R> requests, Function<R, A> command) {
            if (sharded && requests.size() > 1) {
                List<CompletableFuture<A>> sent = requests.stream()
                        .map(request ->
                                later(() -> call(() -> command.apply(request))).exceptionally(away -> null))
                        .toList();
                world.await(() -> sent.stream().allMatch(CompletableFuture::isDone), Duration.ofHours(1));
                return sent.stream().map(CompletableFuture::join).toList();
            }
            try {
                return call(() -> requests.stream().map(command).toList());
            } catch (StoreException away) {
                return Collections.nCopies(requests.size(), null);
            }
        }

        private Snapshot readOne(Key key, Query query) {
            StoredEntry stored = query.knownStamp() == NO_ENTRY_WANTED ? null : live(entries, key);
            long stamp = stored == null ? 0 : stored.stamp();
            Long fence = fence(key.text());
            boolean wanted =
                    stamp != query.knownStamp() && (stamp > query.lingeringAfter() || (fence != null && stamp > fence));
            StoredEntry entry = wanted ? stored : null;
            Lease held = live(leases, key);
            Holder holder = query.bid() != null && entry != null ? Holder.NOBODY : lease(key, held, query.bid());
            long fenceTime = fence != null ? fence : Math.max(now() - 1, invalidatedAt(key.text()));
            if (query.purpose() != Purpose.LOOK) {
                fences.put(key.text(), fenceTime);
            }
            return new Snapshot(
                    now(),
                    invalidatedAt(key.text()),
                    markedAt(key.text()),
                    fenceTime,
                    sharded ? 0 : log.end(),
                    stamp,
                    entry,
                    holder,
                    held == null ? "" : held.token());
        }

        private Recorded changeAll(Kind kind, String tag) {
            world.trace("Redis records that %s is %s", tag == null ? "all" : tag, kind);
            long previous = log.tags.values().stream()
                    .reduce(kind == Kind.MARKED ? log.markedAt : log.invalidatedAt, Math::max);
            long at = Math.max(now(), previous + 2);
            switch (kind) {
                case INVALIDATED -> log.invalidatedAt = at;
                case MARKED -> log.markedAt = at;
                default -> log.tags.put(tag, at);
            }
            return logged(new Recorded(at, previous, false, null), kind, tag);
        }

        private Recorded change(Kind kind, String key, boolean storing) {
            world.trace("Redis records that %s is %s", key, kind);
            long previous = invalidatedAt(key);
            Long fence = fence(key);
            long at = Math.max(now(), Math.max(fence == null ? previous : fence, markedAt(key)) + 2);
            Key plain = new Key(key, "");
            if (storing || fence != null || live(entries, plain) != null || live(leases, plain) != null) {
                (kind == Kind.INVALIDATED ? invalidated : marked).put(key, at);
                if (kind == Kind.INVALIDATED) {
                    fences.put(key, at);
                }
            }
            if (kind == Kind.INVALIDATED) {
                entries.computeIfPresent(
                        plain, (same, held) -> new Expiring<>(held.value(), Math.min(held.until(), now() + LINGER)));
                referee.invalidated(key);
            }
            return new Recorded(at, previous, storing, null);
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
            Long fence = fence(key.text());
            boolean valid = fence != null && entry.stamp() > fence;
            long until = entry.stamp() + micros(keepFor);
            referee.landing(key.text(), entry, replaced, valid);
            entries.put(key, new Expiring<>(entry, valid ? until : Math.min(until, now() + LINGER)));
            publish(null, to -> to.told("", new Change(Kind.STORED, key.text(), entry.stamp())));
            return valid ? Verdict.STORED : Verdict.INVALIDATED;
        }

        private Object replaceLease(Key key, String token, Lease replacement, Duration ttl) {
            return holds(key, token) ? leases.put(key, new Expiring<>(replacement, now() + micros(ttl))) : null;
        }

        private boolean isCut() {
            return world.now().compareTo(cutUntil) < 0;
        }

        private boolean isDeaf() {
            return world.now().compareTo(deafUntil) < 0;
        }

        private void send(Runnable command) {
            world.spawn(process, () -> {
                world.sleep(latency());
                if (!isCut()) {
                    command.run();
                }
            });
        }

        private <T> CompletableFuture<T> later(Supplier<T> calls) {
            CompletableFuture<T> result = new CompletableFuture<>();
            world.spawn(process, () -> {
                try {
                    result.complete(calls.get());
                } catch (StoreException away) {
                    result.completeExceptionally(away);
                }
            });
            return result;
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
            return world.upTo(
                    Duration.ofMillis(world.chance(world.now().compareTo(slowUntil) < 0 ? 1 : 0.05) ? 200 : 3));
        }
    }
}
