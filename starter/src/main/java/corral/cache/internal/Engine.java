package corral.cache.internal;

import corral.cache.Cache;
import corral.cache.CacheProperties;
import corral.cache.Codec;
import corral.cache.Outcome;
import corral.cache.Result;
import corral.cache.Scheduler;
import corral.cache.Strategy;
import corral.cache.UnavailableException;
import corral.cache.internal.Change.Kind;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * One named cache. A plain hit is answered here from the {@link NearCache}. Any other read becomes a {@link Read}.
 * Invalidations go through {@link Changes}, and values are stored by {@link EntryWriter}.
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
            Connections connections,
            Listener listener) {}

    private static final Duration CATCH_UP_EVERY = Duration.ofSeconds(1);

    private final Codec<V> codec;
    private final List<Strategy> strategies;
    private final Scheduler scheduler;
    private final Listener listener;
    private final Counts counts = new Counts();
    private final NearCache<V> near;
    private final Changes<V> changes;
    private final Entries<V> entries;
    private final EngineParts<V> parts;
    private final RefreshTimer<V> timer;
    private final DelayedWrites<V> delayedWrites;
    private volatile ActiveSettings settings;
    private volatile String lastVariant = "";
    private List<Scheduler.Timer> timers = List.of();

    /** It does not touch the store. */
    public Engine(String name, CacheProperties properties, Codec<V> codec, Surroundings around) {
        this.codec = codec;
        this.strategies = around.strategies();
        this.scheduler = around.scheduler();
        this.listener = around.listener();
        this.settings = ActiveSettings.of(properties, strategies);
        this.near = new NearCache<>(properties.nearCacheBytes(), counts);
        this.changes = new Changes<>(around.store(), near, scheduler, counts, () -> settings.longestLife(), this::hear);
        this.entries = new Entries<>(around.store(), near, changes, codec, scheduler, counts);
        Leases<V> leases = new Leases<>(name, entries);
        Warnings warnings = new Warnings();
        this.parts = new EngineParts<>(
                name,
                entries,
                new EntryWriter<>(entries, leases),
                leases,
                new Guard(name, properties, around.isOutage()),
                ConcurrentHashMap.newKeySet(),
                new Workers(properties, scheduler, listener, warnings),
                around.connections(),
                scheduler,
                listener,
                warnings,
                new Uncached(name, warnings));
        this.timer = new RefreshTimer<>(parts);
        this.delayedWrites = new DelayedWrites<>(parts, () -> settings);
    }

    /** Throws if no cache can be made with these properties. */
    public static void check(CacheProperties properties, List<Strategy> strategies) {
        ActiveSettings unused = ActiveSettings.of(properties, strategies);
    }

    // Reading

    @Override
    public @Nullable V get(String key, Loader<V> loader) {
        KeyState<V> state = settings.properties().detailedMetrics() ? null : near.read(key, "");
        Copy<V> hit = plainHit(state, scheduler.nanoTime());
        if (state != null && hit != null) {
            try {
                V value = hit.value(codec);
                counts.hits.increment();
                return value;
            } catch (RuntimeException unreadable) {
                state.drop(hit);
            }
        }
        return fetch(key, loader).value();
    }

    @Override
    public Result<V> fetch(String key, Loader<V> loader) {
        ActiveSettings inForce = settings;
        Duration arrived = scheduler.now();
        KeyState<V> state = near.read(key, "");
        Result<V> hit = hitOf(state, plainHit(state, arrived.toNanos()), arrived);
        if (hit != null) {
            report(hit, inForce, arrived);
            return hit;
        }
        boolean onWorker =
                inForce.properties().refresh() == CacheProperties.Refresh.BACKGROUND && Claim.running() == null;
        return read(
                Key.of(key),
                onWorker ? TypedCaller.handingToWorker(loader) : TypedCaller.onThisThread(loader, parts.connections()));
    }

    /** A read that was not a plain hit, on the caller's own thread. */
    public Result<V> read(Key key, Caller.Blocking<V> caller) {
        Duration arrived = scheduler.now();
        Read<V> read = newRead(key, caller, workers()::captureContext);
        try {
            return counted(new BlockingRead<>(read).answer(), read, arrived);
        } catch (RuntimeException failure) {
            throw counted(failure, read, arrived);
        }
    }

    /** The same for a caller who must not be blocked. */
    public CompletableFuture<Result<V>> readLater(Key key, Caller.Async<V> caller, Workers.Context context) {
        Duration arrived = scheduler.now();
        Read<V> read = newRead(key, caller, () -> context);
        return new AsyncRead<>(read, caller, context).start().handle((result, failure) -> {
            if (failure == null) {
                return counted(result, read, arrived);
            }
            throw failure instanceof RuntimeException thrown
                    ? counted(thrown, read, arrived)
                    : new CompletionException(failure);
        });
    }

    /** The result if it is a plain hit in this instance's memory, and otherwise null. It never blocks. */
    public @Nullable Result<V> fetchIfPlainHit(Key key) {
        Duration now = scheduler.now();
        KeyState<V> state = near.read(key.text(), key.variant());
        return hitOf(state, plainHit(state, now.toNanos()), now);
    }

    /** The result if this instance or the store has a fresh one, and otherwise null. It never loads. */
    public @Nullable Result<V> fetchIfFresh(Key key) {
        KeyState<V> state = near.open(key);
        Copy<V> copy = isFresh(state.copy()) ? state.copy() : entries.read(state, settings);
        Result<V> hit = hitOf(state, isFresh(copy) ? copy : null, scheduler.now());
        counts.misses.add(hit == null ? 1 : 0);
        return hit;
    }

    /** Whether this instance or the store has a fresh value. It does not count as a read. */
    public boolean hasFresh(Key key) {
        KeyState<V> state = near.open(key);
        return isFresh(state.copy()) || isFresh(entries.read(state, settings));
    }

    /**
     * An operator gives only a key's text. Of the keys that have it, this looks at the newest one that this instance
     * holds, or else at one of the kind that was last read.
     */
    @Override
    public Inspection inspect(String key) {
        Key guess = new Key(Key.of(key).text(), lastVariant);
        return entries.inspect(
                near.find(key).stream().map(state -> state.key()).findFirst().orElse(guess), settings);
    }

    @Override
    public int warm(Collection<String> keys, Loader<V> loader, Duration limit) {
        keys.forEach(Key::of);
        Caller<V> caller = TypedCaller.alreadyOnWorker(loader);
        return WarmUp.run(
                keys,
                key -> new BlockingRead<>(new Read<>(parts, open(key), settings, caller, workers()::captureContext))
                        .answer(),
                limit,
                parts);
    }

    @Override
    public void pin(String key, Loader<V> loader) {
        timer.pin(Key.of(key), TypedCaller.alreadyOnWorker(loader));
    }

    // Changing

    @Override
    public boolean put(String key, @Nullable V value) {
        KeyState<V> state = open(key);
        try {
            return parts.writer().put(state, delayedWrites.encode(value), null, DelayedWrites.NO_OWN_CLEAR, settings);
        } catch (RuntimeException cannotEncode) {
            evict(key);
            uncached().value(cannotEncode);
            throw new IllegalArgumentException(
                    "The value cannot be cached, so the old one was evicted. " + cannotEncode.getMessage(),
                    cannotEncode);
        }
    }

    public DelayedWrites<V> delayedWrites() {
        return delayedWrites;
    }

    @Override
    public boolean evict(String key) {
        return evict(Key.of(key));
    }

    /** Invalidates every key that has this one's text. */
    public boolean evict(Key key) {
        // The key is opened to remember this eviction, so that a transaction which begins next is known to be later.
        return changes.send(Kind.INVALIDATED, near.open(key).text) != null;
    }

    @Override
    public boolean clear() {
        return changes.send(Kind.INVALIDATED, null) != null;
    }

    @Override
    public boolean refresh(String key) {
        return changes.send(Kind.MARKED, Key.of(key).text()) != null;
    }

    @Override
    public boolean refreshAll() {
        return changes.send(Kind.MARKED, null) != null;
    }

    // Running

    @Override
    public String name() {
        return parts.name();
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
        ActiveSettings changed = ActiveSettings.of(change.apply(settings.properties()), strategies);
        listener.switched(changed.strategy().name());
        settings = changed;
    }

    public Codec<V> codec() {
        return codec;
    }

    public Workers workers() {
        return parts.workers();
    }

    public Warnings warnings() {
        return parts.warnings();
    }

    public Uncached uncached() {
        return parts.uncached();
    }

    public Vitals vitals() {
        return new Vitals(
                counts,
                parts.guard(),
                settings.properties().guard() && parts.guard().isBreakerOpen(),
                parts.leases().health(),
                changes.queued(),
                near.size(),
                near.bytes());
    }

    /** Makes the first contact with the store now. Otherwise the first read or write that needs it does. */
    public void connect() {
        changes.connect();
    }

    /** It may be started again after {@link #stop}, and then catches up with what it missed. */
    public synchronized void start() {
        if (timers.isEmpty()) {
            if (changes.hasConnected()) {
                changes.catchUp();
            }
            timers = List.of(
                    scheduler.every(CATCH_UP_EVERY, changes::catchUp),
                    scheduler.every(Leases.RENEW_EVERY, this::keepClaims),
                    scheduler.every(RefreshTimer.TICK_EVERY, () -> timer.tick(settings)));
        }
    }

    public synchronized void stop() {
        parts.leases().drain();
        timers.forEach(Scheduler.Timer::cancel);
        timers = List.of();
        if (changes.queued() > 0) {
            changes.catchUp();
        }
    }

    private void keepClaims() {
        Duration now = scheduler.now();
        parts.openClaims().forEach(claim -> claim.checkDeadline(now));
        parts.leases().renew();
    }

    private @Nullable Copy<V> plainHit(@Nullable KeyState<V> state, long now) {
        Copy<V> copy = state == null ? null : state.copy();
        return state == null || copy == null || state.isMarked(copy) || !copy.isPlainHit(settings.strategy(), now)
                ? null
                : copy;
    }

    /** Counts the hit. It is none if the copy no longer decodes, as when a constructor rejects a date that has passed. */
    private @Nullable Result<V> hitOf(@Nullable KeyState<V> state, @Nullable Copy<V> copy, Duration now) {
        if (state == null || copy == null) {
            return null;
        }
        V value;
        try {
            value = copy.value(codec);
        } catch (RuntimeException unreadable) {
            state.drop(copy);
            return null;
        }
        counts.hits.increment();
        return new Result<>(value, Outcome.HIT, copy.age(now), copy.freshFor(), settings.staleness(), false, false);
    }

    private Read<V> newRead(Key key, Caller<V> caller, Supplier<Workers.Context> context) {
        lastVariant = key.variant();
        Read<V> read = new Read<>(parts, near.open(key), settings, caller, context);
        if (read.settings.strategy().usesTimer()) {
            timer.noteRead(key, caller, context);
        }
        return read;
    }

    private Result<V> counted(Result<V> result, Read<V> read, Duration arrived) {
        (result.waited() ? counts.misses : counts.hits).increment();
        report(result, read.settings, arrived);
        return result;
    }

    /** Returns what the caller is to get: the loader's own exception, if there was one. */
    private RuntimeException counted(RuntimeException failure, Read<V> read, Duration arrived) {
        counts.misses.increment();
        if (failure instanceof UnavailableException) {
            Duration took = scheduler.now().minus(arrived);
            listener.answered(read.settings.strategy().name(), Outcome.UNAVAILABLE, took, null);
        }
        return failure instanceof Guard.LoaderFailure outage ? outage.thrown : failure;
    }

    private void report(Result<V> result, ActiveSettings inForce, Duration arrived) {
        if (result.outcome() != Outcome.HIT || inForce.properties().detailedMetrics()) {
            Duration took = scheduler.now().minus(arrived);
            listener.answered(inForce.strategy().name(), result.outcome(), took, result.age());
        }
    }

    /** Another instance's result wakes the flight that waits for it, or else replaces the near copy. */
    private void hear(Change change) {
        if (change.kind() != Kind.STORED || change.key() == null) {
            return;
        }
        for (KeyState<V> state : near.find(change.key())) {
            Flight flight = state.flight();
            boolean isNews = state.lastStoreStamp != change.at();
            if (isNews && flight != null) {
                flight.wakeLeader();
            } else if (isNews && state.copy() != null) {
                parts.workers().tryRun(() -> entries.read(state, settings));
            }
        }
    }

    private KeyState<V> open(String key) {
        return near.open(Key.of(key));
    }

    private boolean isFresh(@Nullable Copy<V> copy) {
        return copy != null && copy.isFresh(scheduler.now());
    }
}
