package corral.cache.internal;

import corral.cache.Cache;
import corral.cache.CacheProperties;
import corral.cache.Codec;
import corral.cache.EntryOptions;
import corral.cache.Outcome;
import corral.cache.Result;
import corral.cache.Scheduler;
import corral.cache.Staleness;
import corral.cache.Strategy;
import corral.cache.internal.Change.Kind;
import java.time.Duration;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiFunction;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * One named cache. A plain hit is answered here from the {@link NearCache}. Any other read becomes a {@link Read},
 * and many of them go through {@link Batches}.
 * Invalidations go out through {@link Changes} and come in through {@link Knowledge}, and values are stored by {@link EntryWriter}.
 */
public final class Engine<V> implements Cache<V> {

    /**
     * What surrounds a cache.
     *
     * @param isOutage tells a failure of the loader's source from an exception that is the caller's answer
     */
    public record Surroundings(
            Store store,
            Membership membership,
            Memory memory,
            Scheduler scheduler,
            List<Strategy> strategies,
            Predicate<Throwable> isOutage,
            Connections connections,
            Listener listener) {}

    private final Codec<V> codec;
    private final List<Strategy> strategies;
    private final Scheduler scheduler;
    private final Counts counts = new Counts();
    private final NearCache<V> near;
    private final Membership membership;
    private final Changes<V> changes;
    private final Knowledge<V> knowledge;
    private final Entries<V> entries;
    private final EngineParts<V> parts;
    private final RefreshTimer<V> timer;
    private final DelayedWrites<V> delayedWrites;
    private final Answers answers;
    private final Batches<V> batches;
    private volatile ActiveSettings settings;
    private volatile String lastVariant = "";

    /** It does not touch the store. */
    public Engine(String name, CacheProperties properties, Codec<V> codec, Surroundings around) {
        this.codec = codec;
        this.strategies = around.strategies();
        this.scheduler = around.scheduler();
        Listener listener = around.listener();
        this.settings = ActiveSettings.of(properties, strategies);
        this.membership = around.membership();
        Warnings warnings = new Warnings();
        Uncached uncached = new Uncached(name, warnings);
        this.near = new NearCache<>(
                around.memory(),
                properties.nearCacheBytes(),
                new CacheWide(around.store().cache(), membership.tags),
                counts,
                uncached);
        this.changes = new Changes<>(around.store(), membership, near, scheduler, counts, () -> settings);
        this.knowledge = new Knowledge<>(around.store(), membership, near, scheduler, () -> settings, this::hear);
        this.entries = new Entries<>(around.store(), near, changes, knowledge, codec, scheduler, counts);
        Leases<V> leases = new Leases<>(name, entries);
        this.parts = new EngineParts<>(
                name,
                membership,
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
                uncached);
        this.timer = new RefreshTimer<>(parts);
        this.delayedWrites = new DelayedWrites<>(parts, () -> settings);
        this.answers = new Answers(counts, listener, scheduler);
        this.batches = new Batches<>(parts, answers, () -> settings);
    }

    /** Throws if no cache can be made with these properties. */
    public static void check(CacheProperties properties, List<Strategy> strategies) {
        ActiveSettings unused = ActiveSettings.of(properties, strategies);
    }

    // Reading

    @Override
    public @Nullable V get(String key, Loader<V> loader) {
        Hit<V> hit = settings.properties().detailedMetrics() ? null : counted(plainHit(key, "", scheduler.nanoTime()));
        return hit == null ? fetch(key, loader).value() : hit.value();
    }

    @Override
    public Map<String, V> getAll(
            Collection<String> keys, BatchLoader<V> loader, BiFunction<String, @Nullable V, EntryOptions> options) {
        Map<String, @Nullable V> values = new LinkedHashMap<>(keys.size() * 4 / 3 + 1);
        Set<String> missing = new LinkedHashSet<>();
        long now = scheduler.nanoTime();
        int hits = 0;
        boolean hasGaps = false;
        for (String key : keys) {
            Hit<V> hit = plainHit(key, "", now);
            V value = hit == null ? null : hit.value();
            if (hit == null) {
                missing.add(Key.of(key).text());
            } else {
                hits++;
            }
            hasGaps |= value == null;
            values.put(key, value);
        }
        counts.hits.add(hits);
        if (!missing.isEmpty()) {
            batches.read(
                    List.copyOf(missing), TypedBatch.onThisThread(loader, options, parts.connections()), values::put);
        }
        if (hasGaps) {
            values.values().removeIf(Objects::isNull);
        }
        return values;
    }

    @Override
    public Result<V> fetch(String key, Loader<V> loader) {
        ActiveSettings inForce = settings;
        Duration arrived = scheduler.now();
        Hit<V> hit = counted(plainHit(key, "", arrived.toNanos()));
        if (hit != null) {
            Copy<V> copy = hit.copy;
            Staleness staleness = copy.hasOwnTtl() ? Staleness.NONE : inForce.staleness();
            Result<V> result =
                    new Result<>(hit.value(), Outcome.HIT, copy.age(arrived), copy.freshFor(), staleness, false, false);
            answers.report(result, inForce, arrived);
            return result;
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
        Read<V> read = newRead(key, knowledge.trust(), caller, workers()::captureContext);
        try {
            return answers.counted(new BlockingRead<>(read).answer(), read.settings, arrived);
        } catch (RuntimeException failure) {
            throw answers.counted(failure, read.settings, arrived);
        }
    }

    /** The same for a caller who must not be blocked. */
    public CompletableFuture<Result<V>> readLater(Key key, Caller.Async<V> caller, Workers.Context context) {
        Duration arrived = scheduler.now();
        return knowledge.trustLater().thenCompose(trust -> {
            Read<V> read = newRead(key, trust, caller, () -> context);
            return AsyncRead.ofKey(read, caller, context).handle((result, failure) -> {
                if (failure != null) {
                    throw answers.counted(failure, read.settings, arrived);
                }
                return answers.counted(result, read.settings, arrived);
            });
        });
    }

    public Batches<V> batches() {
        return batches;
    }

    /** Null unless it is a plain hit in this instance's memory. It never blocks. */
    public @Nullable Hit<V> fetchIfPlainHit(Key key) {
        return counted(plainHit(key.text(), key.variant(), scheduler.nanoTime()));
    }

    /** The same for a key whose alias is {@link #remember remembered}. */
    public @Nullable Hit<V> fetchIfPlainHit(Alias alias) {
        long now = scheduler.nanoTime();
        return counted(plainHit(membership.isInTerm(now) ? near.read(alias) : null, now));
    }

    /** Null unless this instance or the store has a fresh value. It never loads. */
    public @Nullable Hit<V> fetchIfFresh(Key key) {
        Trust trust = knowledge.trust();
        KeyState<V> state = near.open(key);
        Copy<V> copy = freshCopy(state, trust);
        Hit<V> hit = counted(copy == null ? null : Hit.of(state, copy, codec));
        counts.misses.add(hit == null ? 1 : 0);
        return hit;
    }

    /** Null unless the alias is {@link #remember remembered}. */
    public @Nullable Key keyOf(Alias alias) {
        KeyState<V> state = near.read(alias);
        return state == null ? null : state.key();
    }

    /** It is remembered only if the key is in memory, and only for as long. */
    public void remember(Alias alias, Key key) {
        near.remember(alias, key);
    }

    /** Whether this instance or the store has a fresh value. It does not count as a read. */
    public boolean hasFresh(Key key) {
        Trust trust = knowledge.trust();
        return freshCopy(near.open(key), trust) != null;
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
                key -> new BlockingRead<>(new Read<>(
                                parts, knowledge.trust(), open(key), settings, caller, workers()::captureContext))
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
    public boolean put(String key, @Nullable V value, EntryOptions options) {
        Key whole = Key.of(key);
        try {
            return scheduler.join(delayedWrites.put(
                    whole, delayedWrites.encode(value, Lifetime.of(options)), null, DelayedWrites.NO_OWN_CLEAR));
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
        return scheduler.join(delayedWrites.evict(Key.of(key)));
    }

    @Override
    public boolean evictAll(Collection<String> keys) {
        List<Key> checked = keys.stream().distinct().map(Key::of).toList();
        // Past this, they would fill the queue of commands and the log.
        return checked.size() > Changes.MAX_QUEUED
                ? clear()
                : delayedWrites.awaitAll(
                        checked.stream().map(delayedWrites::evict).toList());
    }

    @Override
    public boolean evictPrefix(String prefix) {
        return scheduler.join(delayedWrites.clear(prefix));
    }

    @Override
    public boolean clear() {
        return evictPrefix("");
    }

    @Override
    public boolean refresh(String key) {
        return scheduler.join(changes.send(Kind.MARKED, Key.of(key).text()));
    }

    @Override
    public boolean refreshAll() {
        return scheduler.join(changes.send(Kind.MARKED, null));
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
        membership.keepFor(changed.longestLife());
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
                near.bytes(),
                near.limit());
    }

    /** Makes the first contact with the store now. Otherwise the first read or write that needs it does. */
    public void connect() {
        boolean unused = knowledge.learnLastClear();
    }

    /** See {@link Timers}. It never blocks. */
    void tick() {
        Duration now = scheduler.now();
        parts.openClaims().forEach(claim -> claim.checkDeadline(now));
        parts.leases().renew();
        var unused = changes.sendQueued();
    }

    void tickStrategy() {
        timer.tick(settings);
    }

    void drain(Duration deadline) {
        parts.leases().drain(deadline);
        scheduler.join(changes.sendQueued());
    }

    /** The term is looked at first. A key that was found earlier could miss the changes that a renewal brings. */
    private @Nullable Hit<V> plainHit(String text, String variant, long now) {
        return plainHit(membership.isInTerm(now) ? near.read(text, variant) : null, now);
    }

    private @Nullable Hit<V> plainHit(@Nullable KeyState<V> state, long now) {
        Copy<V> copy = state == null ? null : state.copy();
        return state == null || copy == null || state.isMarked(copy) || !copy.isPlainHit(settings.strategy(), now)
                ? null
                : Hit.of(state, copy, codec);
    }

    private @Nullable Hit<V> counted(@Nullable Hit<V> hit) {
        if (hit != null) {
            counts.hits.increment();
        }
        return hit;
    }

    private Read<V> newRead(Key key, Trust trust, Caller<V> caller, Supplier<Workers.Context> context) {
        lastVariant = key.variant();
        Read<V> read = new Read<>(parts, trust, near.open(key), settings, caller, context);
        if (read.settings.strategy().usesTimer()) {
            timer.noteRead(key, caller, context);
        }
        return read;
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
                parts.workers().tryRun(() -> entries.read(state, settings, Store.Purpose.LOOK));
            }
        }
    }

    private KeyState<V> open(String key) {
        return near.open(Key.of(key));
    }

    private @Nullable Copy<V> freshCopy(KeyState<V> state, Trust trust) {
        Copy<V> held = state.copy();
        if (isFresh(state, held, trust)) {
            return held;
        }
        Copy<V> shared = entries.read(state, settings, Store.Purpose.LOOK);
        return isFresh(state, shared, trust) ? shared : null;
    }

    private boolean isFresh(KeyState<V> state, @Nullable Copy<V> copy, Trust trust) {
        if (copy != null) {
            entries.noteRead(state, copy);
        }
        return copy != null && copy.isFresh(scheduler.now()) && trust.allows(copy);
    }
}
