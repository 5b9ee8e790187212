package corral.cache.spring.annotation;

import corral.cache.Scheduler;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.cache.Cache.ValueWrapper;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/**
 * What one database transaction has put, evicted and loaded. It alone sees those until it ends, and then they reach the
 * caches. Only its own thread uses it.
 */
final class Transaction implements TransactionSynchronization {

    /** Past this many writes a whole cache is cleared in their place, and past this many loads they are not kept. */
    private static final int MAX_KEYS = 10_000;

    /** Each holds a worker and keeps other callers waiting. */
    private static final int MAX_LEASES = 8;

    private record Key(NamedCache cache, String text) {}

    /** @param version the key's, when the load began */
    private record Seen(@Nullable Object value, long version, Duration at) {}

    private record Unshared(
            Loaded loaded, Duration cost, CompletableFuture<Loaded> handover, BooleanSupplier unchanged) {}

    /** How many transactions this thread has suspended. */
    private static final ThreadLocal<Integer> suspended = ThreadLocal.withInitial(() -> 0);

    private final ThreadLocal<@Nullable Transaction> current;
    private final Scheduler scheduler;
    private final @Nullable Duration began;
    private final boolean inheritsEntities;
    private final Set<NamedCache> cleared = new HashSet<>();

    /** A null is an eviction. */
    private final Map<Key, @Nullable ValueWrapper> writes = new LinkedHashMap<>();

    /** For each put, whether the object that was put is still as it was. */
    private final Map<Key, BooleanSupplier> putUnchanged = new HashMap<>();

    private final Map<Key, Seen> loads = new HashMap<>();
    private final List<Unshared> unshared = new ArrayList<>();
    private final List<CompletableFuture<Loaded>> leases = new ArrayList<>();
    private @Nullable Duration committing;
    private boolean ended;

    /**
     * @param began how old the data that it sees may be; null if that is not known, and then no load of its is shared
     * @param inheritsEntities whether its session already held some, as under open-in-view
     */
    Transaction(
            ThreadLocal<@Nullable Transaction> current,
            Scheduler scheduler,
            @Nullable Duration began,
            boolean inheritsEntities) {
        this.scheduler = scheduler;
        this.current = current;
        this.began = began;
        this.inheritsEntities = inheritsEntities;
    }

    /** A suspended transaction keeps its locks. */
    static boolean isAnySuspended() {
        return suspended.get() > 0;
    }

    /** Whether a query may return an entity with a change that the commit will not save. */
    boolean seesUnsavedChanges() {
        return inheritsEntities
                && TransactionSynchronizationManager.isCurrentTransactionReadOnly()
                && Sessions.holdUnsavedChanges();
    }

    @Nullable
    Duration began() {
        return began;
    }

    boolean isOpen() {
        return !ended;
    }

    boolean seesOnlyCommittedData() {
        return mayShare()
                && TransactionSynchronizationManager.isCurrentTransactionReadOnly()
                && writes.isEmpty()
                && cleared.isEmpty();
    }

    boolean mayHoldLease() {
        leases.removeIf(CompletableFuture::isDone);
        return mayShare() && leases.size() < MAX_LEASES;
    }

    // Reading

    /** Whether the cache's value for the key is out of date for this transaction. */
    boolean hasChanged(NamedCache cache, String key) {
        return cleared.contains(cache) || (!writes.isEmpty() && writes.containsKey(new Key(cache, key)));
    }

    /** What this transaction has put, or else has loaded since anyone last evicted the key. */
    @Nullable
    ValueWrapper find(NamedCache cache, String text) {
        Key key = new Key(cache, text);
        ValueWrapper put = writes.get(key);
        if (put != null) {
            return cache.copyOf(put.get());
        }
        Seen seen = loads.get(key);
        return seen != null && seen.version() == cache.engine.version(text) && cache.isWithinTtl(seen.at())
                ? cache.copyOf(seen.value())
                : null;
    }

    /**
     * Runs the method, and keeps its value for this transaction.
     *
     * @param handover is given the value at the commit; if it has ended by then, the value is stored without a lease
     */
    Loaded load(Read read, Supplier<Loaded> method, @Nullable CompletableFuture<Loaded> handover) {
        List<Long> versions = read.places.stream()
                .map(place -> place.engine().version(place.text()))
                .toList();
        Duration started = scheduler.now();
        Loaded loaded = method.get();
        // A copy, because the caller may change the value before the commit.
        ValueWrapper copy = loaded.keptIn().isEmpty() || loads.size() >= MAX_KEYS || unshared.size() >= MAX_KEYS
                ? null
                : read.cache.copyOf(loaded.value());
        if (copy == null) {
            if (handover != null) {
                handover.complete(Loaded.WITHHELD);
            }
            return loaded;
        }
        for (Place place : loaded.keptIn()) {
            long version = versions.get(read.places.indexOf(place));
            loads.put(new Key(place.cache(), place.text()), new Seen(copy.get(), version, started));
        }
        if (handover != null && mayShare()) {
            Duration cost = scheduler.now().minus(started);
            unshared.add(new Unshared(
                    new Loaded(copy.get(), loaded.keptIn()), cost, handover, read.cache.watch(loaded.value())));
            leases.add(handover);
        } else if (handover != null) {
            read.cache.notices.once(
                    "What {} loads in this transaction is not shared: it reads uncommitted data, its manager is"
                            + " not a bean, or its session holds entities of unknown age.",
                    read.caller);
        }
        return loaded;
    }

    // Writing

    /** @param value null to evict */
    void write(NamedCache cache, String text, @Nullable ValueWrapper value) {
        Key key = new Key(cache, text);
        loads.remove(key);
        if (writes.size() < MAX_KEYS || writes.containsKey(key)) {
            writes.put(key, value == null ? null : cache.copyOf(value.get()));
            putUnchanged.put(key, cache.watch(value == null ? null : value.get()));
        } else {
            clear(cache);
        }
    }

    void clear(NamedCache cache) {
        cleared.add(cache);
        writes.keySet().removeIf(key -> key.cache() == cache);
        putUnchanged.keySet().removeIf(key -> key.cache() == cache);
        loads.keySet().removeIf(key -> key.cache() == cache);
    }

    // Spring's callbacks

    /** First, so that the host's own callbacks find the caches up to date. */
    @Override
    public int getOrder() {
        return HIGHEST_PRECEDENCE;
    }

    @Override
    public void suspend() {
        suspended.set(suspended.get() + 1);
        current.remove();
    }

    @Override
    public void resume() {
        suspended.set(suspended.get() - 1);
        current.set(this);
    }

    @Override
    public void savepointRollback(Object savepoint) {
        forgetValues();
    }

    /** Until now its row locks have kept out any later writer. */
    @Override
    public void beforeCommit(boolean readOnly) {
        committing = scheduler.now();
    }

    @Override
    public void afterCommit() {
        end();
    }

    /** Evictions are made after a rollback too, because the method may have changed more than the database. */
    @Override
    public void afterCompletion(int status) {
        current.remove();
        if (status != STATUS_COMMITTED) {
            forgetValues();
        }
        end();
    }

    private boolean mayShare() {
        return began != null
                && !Objects.equals(
                        TransactionSynchronizationManager.getCurrentTransactionIsolationLevel(),
                        TransactionDefinition.ISOLATION_READ_UNCOMMITTED);
    }

    private void forgetValues() {
        writes.replaceAll((key, value) -> null);
        loads.clear();
        unshared.forEach(load -> load.handover().complete(Loaded.WITHHELD));
        unshared.clear();
    }

    private void end() {
        if (ended) {
            return;
        }
        ended = true;
        cleared.forEach(cache -> cache.engine.clear());
        putUnchanged.forEach((key, unchanged) -> {
            if (writes.get(key) != null && !unchanged.getAsBoolean()) {
                writes.put(key, null);
            }
        });
        writes.forEach((key, value) -> key.cache().writeNow(key.text(), value, committing));
        for (Unshared load : unshared) {
            // What was loaded before a write may be a state that was never committed.
            if (load.loaded().keptIn().stream().anyMatch(place -> hasChanged(place.cache(), place.text()))) {
                load.handover().complete(Loaded.WITHHELD);
            } else if (!load.unchanged().getAsBoolean()) {
                load.handover().complete(Loaded.WITHHELD);
                NamedCache cache = load.loaded().keptIn().get(0).cache();
                cache.notices.once(
                        "Cache '{}' does not keep a value that was changed between its load and the commit.",
                        cache.name());
            } else if (!load.handover().complete(load.loaded())) {
                load.loaded().keptIn().forEach(place -> fill(place, load));
            }
        }
    }

    /** A load counts from when the transaction began, so any eviction since then keeps it out. */
    private void fill(Place place, Unshared load) {
        place.cache()
                .notices
                .once(
                        "Cache '{}' was loaded early in a transaction that may write. Nobody else can have such a value"
                                + " before the commit, so other callers did not wait for it. In a read-only transaction"
                                + " it is shared at once.",
                        place.cache().name());
        place.engine().fill(place.text(), load.loaded().value(), Objects.requireNonNull(began), load.cost());
    }
}
