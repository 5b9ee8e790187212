package corral.cache.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import corral.cache.Cache;
import corral.cache.CacheProperties;
import corral.cache.Codec;
import corral.cache.Outcome;
import corral.cache.Result;
import corral.cache.Scheduler;
import corral.cache.Staleness;
import corral.cache.Strategy;
import corral.cache.UnavailableException;
import corral.cache.internal.Change.Kind;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * One named cache. A plain hit is answered here from the {@link NearCache}. Any other read becomes a {@link Request},
 * which the strategy decides. Invalidations go through {@link Changes}.
 */
public final class Engine<V> implements Cache<V> {

    /**
     * What surrounds a cache.
     *
     * @param isOutage tells a failure of the loader's source from an exception that is the caller's answer
     */
    public record Surroundings(
            Store store,
            Scheduler scheduler,
            List<Strategy> strategies,
            Predicate<Throwable> isOutage,
            Listener listener) {}

    public static final int MAX_KEY_LENGTH = 1024;
    private static final Duration CATCH_UP_EVERY = Duration.ofSeconds(1);

    private final String name;
    private final Codec<V> codec;
    private final List<Strategy> strategies;
    private final Scheduler scheduler;
    private final Listener listener;
    private final Counts counts = new Counts();
    private final NearCache<V> near;
    private final Changes<V> changes;
    private final Entries<V> entries;
    private final Guard guard;
    private final Parts<V> parts;
    private final Writes<V> writes;
    private final RefreshTimer<V> timer;
    private volatile Settings settings;
    private List<Scheduler.Timer> timers = List.of();

    public Engine(String name, CacheProperties properties, Codec<V> codec, Surroundings around) {
        this.name = name;
        this.codec = codec;
        this.strategies = around.strategies();
        this.scheduler = around.scheduler();
        this.listener = around.listener();
        this.settings = Settings.of(properties, strategies);
        this.near = new NearCache<>(properties.nearCacheBytes(), counts);
        this.changes = new Changes<>(around.store(), near, scheduler);
        this.entries = new Entries<>(around.store(), near, changes, codec, scheduler, counts);
        this.guard = new Guard(name, properties, around.isOutage(), counts);
        Loads<V> loads = new Loads<>(name, entries, guard, listener);
        Threads threads = new Threads(properties, scheduler, listener);
        this.parts = new Parts<>(entries, new Leases<>(name, entries), loads, threads, scheduler, listener);
        this.writes = new Writes<>(entries, loads, scheduler);
        this.timer = new RefreshTimer<>(parts);
        around.store().subscribe(this::hear);
    }

    /** Throws if no cache can be made with these properties. */
    public static void check(CacheProperties properties, List<Strategy> strategies) {
        Settings unused = Settings.of(properties, strategies);
    }

    // Reading

    @Override
    public @Nullable V get(String key, Loader<V> loader) {
        Copy<V> hit = settings.properties().detailedMetrics() ? null : plainHit(key, scheduler.nanoTime());
        return hit != null ? hit.value(codec) : fetch(key, loader).value();
    }

    @Override
    public Result<V> fetch(String key, Loader<V> loader) {
        return fetch(key, Load.of(loader));
    }

    public Result<V> fetch(String key, Load<V> load) {
        Settings inForce = settings;
        Duration arrived = scheduler.now();
        try {
            Copy<V> hit = plainHit(key, arrived.toNanos());
            Result<V> result = hit != null ? hitOf(hit, arrived) : ask(key, load, inForce, arrived);
            if (result.outcome() != Outcome.HIT || inForce.properties().detailedMetrics()) {
                listener.answered(
                        inForce.strategy().name(),
                        result.outcome(),
                        scheduler.now().minus(arrived),
                        result.age());
            }
            return result;
        } catch (UnavailableException e) {
            listener.answered(
                    inForce.strategy().name(),
                    Outcome.UNAVAILABLE,
                    scheduler.now().minus(arrived),
                    null);
            throw e instanceof Guard.LoaderFailure failure ? failure.thrown : e;
        }
    }

    /** The result if it is a plain hit in this instance's memory, and otherwise null. It never blocks. */
    public @Nullable Result<V> fetchIfPlainHit(String key) {
        Duration now = scheduler.now();
        Copy<V> hit = plainHit(key, now.toNanos());
        return hit == null ? null : hitOf(hit, now);
    }

    /** The result if this instance or the store has a fresh one, and otherwise null. It never loads. */
    public @Nullable Result<V> fetchIfFresh(String key) {
        KeyState<V> state = open(key);
        Copy<V> copy = isFresh(state.copy()) ? state.copy() : entries.read(state, settings);
        boolean fresh = copy != null && isFresh(copy);
        (fresh ? counts.hits : counts.misses).increment();
        return copy != null && fresh ? hitOf(copy, scheduler.now()) : null;
    }

    /** Whether this instance or the store has a fresh value. It does not count as a read. */
    public boolean hasFresh(String key) {
        KeyState<V> state = open(key);
        return isFresh(state.copy()) || isFresh(entries.read(state, settings));
    }

    /** A number that changes when this instance learns that the key was invalidated. It never blocks. */
    public long version(String key) {
        return open(key).floor();
    }

    /** Gives the task the present thread's context, for another thread to run it in. */
    public Runnable decorate(Runnable task) {
        return listener.decorate(task);
    }

    @Override
    public Inspection inspect(String key) {
        KeyState<V> held = near.find(checked(key));
        // A state of its own, so that looking leaves nothing behind.
        KeyState<V> scratch = new KeyState<>(key, near.marks);
        Inspection.Held nearCopy = held == null ? null : describe(held.copy(), held);
        boolean loading = held != null && held.isLoading();
        try {
            Duration asked = scheduler.now();
            Store.Snapshot shared = entries.store().read(key);
            scratch.advance(shared.invalidatedAt(), shared.markedAt());
            return new Inspection(
                    nearCopy,
                    describe(entries.copyOf(shared, asked, settings), scratch),
                    loading,
                    shared.holder() == Store.Holder.ANOTHER,
                    shared.invalidatedAt() > 0,
                    true);
        } catch (StoreException away) {
            return new Inspection(nearCopy, null, loading, false, false, false);
        }
    }

    @Override
    public int warm(Collection<String> keys, Loader<V> loader, Duration limit) {
        keys.forEach(Engine::checked);
        Load<V> load = new Load<>(loader, value -> true, true);
        return WarmUp.run(
                keys,
                key -> new Request<>(parts, open(key), settings, load, scheduler.now()).answer(),
                guard.limit(),
                limit,
                parts);
    }

    @Override
    public void pin(String key, Loader<V> loader) {
        timer.pin(checked(key), Load.of(loader));
    }

    // Changing

    @Override
    public boolean put(String key, @Nullable V value) {
        return put(key, value, null);
    }

    /** Puts a value that was the latest at the given time. If the key has changed since, it is evicted instead. */
    public boolean put(String key, @Nullable V value, @Nullable Duration asOf) {
        return writes.put(open(key), value, asOf, settings);
    }

    /**
     * Stores a value that was loaded outside the cache, unless the key has been invalidated since.
     *
     * @param asOf a reading of the scheduler's clock from before the data that it reflects was read
     */
    public void fill(String key, @Nullable V value, Duration asOf, Duration cost) {
        writes.fill(open(key), value, asOf, cost, settings);
    }

    @Override
    public boolean evict(String key) {
        return send(Kind.INVALIDATED, checked(key));
    }

    @Override
    public boolean clear() {
        return send(Kind.INVALIDATED, null);
    }

    @Override
    public boolean refresh(String key) {
        return send(Kind.MARKED, checked(key));
    }

    @Override
    public boolean refreshAll() {
        return send(Kind.MARKED, null);
    }

    // Running

    @Override
    public String name() {
        return name;
    }

    @Override
    public CacheProperties properties() {
        return settings.properties();
    }

    /** The strategy in force, by its proper name. */
    public String strategy() {
        return settings.strategy().name();
    }

    public List<String> strategies() {
        return strategies.stream().map(Strategy::name).toList();
    }

    /** Applies the whole change, or none of it if it throws. */
    public synchronized void reconfigure(UnaryOperator<CacheProperties> change) {
        Settings changed = Settings.of(change.apply(settings.properties()), strategies);
        listener.switched(changed.strategy().name());
        settings = changed;
    }

    public Vitals vitals() {
        return new Vitals(
                counts,
                guard,
                settings.properties().guard() && guard.isBreakerOpen(),
                parts.leases().condition(),
                changes.queued(),
                near.size(),
                near.bytes());
    }

    /** It may be started again after {@link #stop}, and then catches up with what it missed. */
    public synchronized void start() {
        if (timers.isEmpty()) {
            catchUp();
            timers = List.of(
                    scheduler.every(CATCH_UP_EVERY, this::catchUp),
                    scheduler.every(Leases.RENEW_EVERY, parts.leases()::renew),
                    scheduler.every(RefreshTimer.TICK_EVERY, () -> timer.tick(settings)));
        }
    }

    public synchronized void stop() {
        parts.leases().drain();
        timers.forEach(Scheduler.Timer::cancel);
        timers = List.of();
        if (changes.queued() > 0) {
            catchUp();
        }
    }

    private @Nullable Copy<V> plainHit(String key, long now) {
        KeyState<V> state = near.read(key);
        Copy<V> copy = state == null ? null : state.unchangedCopy();
        if (copy == null || !copy.isPlainHit(settings.strategy(), now)) {
            return null;
        }
        counts.hits.increment();
        return copy;
    }

    private Result<V> hitOf(Copy<V> copy, Duration now) {
        return new Result<>(
                copy.value(codec), Outcome.HIT, copy.age(now), copy.freshFor(), settings.staleness(), false, false);
    }

    private Result<V> ask(String key, Load<V> load, Settings inForce, Duration arrived) {
        if (parts.loads().isInside(key)) {
            V value = load.loader().load(key);
            return new Result<>(value, Outcome.UNSTORED, Duration.ZERO, Duration.ZERO, Staleness.NONE, false, true);
        }
        KeyState<V> state = open(key);
        if (inForce.strategy().usesTimer()) {
            timer.noteRead(key, load, arrived);
        }
        boolean hit = false;
        try {
            Result<V> result = new Request<>(parts, state, inForce, load, arrived).answer();
            hit = !result.waited();
            return result;
        } finally {
            (hit ? counts.hits : counts.misses).increment();
        }
    }

    private boolean send(Kind kind, @Nullable String key) {
        boolean recorded = changes.send(kind, key);
        if (recorded) {
            (kind == Kind.INVALIDATED ? counts.invalidations : counts.marks).increment();
        }
        return recorded;
    }

    private void catchUp() {
        changes.catchUp(settings.longestLife());
    }

    /** A new result wakes the flight that waits for it, or else replaces the near copy. */
    private void hear(Change change) {
        changes.apply(change);
        KeyState<V> state = change.kind() == Kind.STORED && change.key() != null ? near.find(change.key()) : null;
        if (state != null && state.knownStamp != change.at()) {
            state.announceResult();
            if (state.copy() != null && !state.isLoading()) {
                parts.threads().tryRun(() -> entries.read(state, settings));
            }
        }
    }

    private KeyState<V> open(String key) {
        return near.open(checked(key));
    }

    private boolean isFresh(@Nullable Copy<V> copy) {
        return copy != null && copy.age(scheduler.now()).compareTo(copy.freshFor()) < 0;
    }

    private Inspection.@Nullable Held describe(@Nullable Copy<V> copy, KeyState<V> state) {
        return copy == null || !state.isValid(copy)
                ? null
                : new Inspection.Held(copy.age(scheduler.now()), copy.freshFor(), state.isMarked(copy));
    }

    private static String checked(String key) {
        if (key.length() > MAX_KEY_LENGTH) {
            throw new IllegalArgumentException(
                    "A key has at most %d characters, and this one has %d.".formatted(MAX_KEY_LENGTH, key.length()));
        }
        // Half a surrogate pair would reach Redis as a question mark, and share that key's entry.
        if (!UTF_8.newEncoder().canEncode(key)) {
            throw new IllegalArgumentException("A key must be whole Unicode text, and this one has half a character.");
        }
        return key;
    }
}
