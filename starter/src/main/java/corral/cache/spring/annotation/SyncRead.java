package corral.cache.spring.annotation;

import corral.cache.Result;
import corral.cache.UnavailableException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.cache.Cache.ValueWrapper;

/**
 * A read whose caller waits for the value. The method always runs on the caller's thread.
 *
 * @param method throws only {@link ThrowableWrapper}
 */
record SyncRead(Read read, Supplier<@Nullable Object> method) {

    /** How long after a load its transaction may take to commit, before those who wait for the value stop waiting. */
    private static final Duration COMMIT_WITHIN = Duration.ofMillis(250);

    /** How long the engine lets a caller wait who holds a database connection. */
    private static final Duration SHORT_WAIT = Duration.ofSeconds(2);

    @Nullable
    Object get() {
        Result<Object> hit = read.plainHit();
        if (hit != null) {
            return hit.value();
        }
        Transaction transaction = read.cache.transactions.current();
        if (transaction != null) {
            return in(transaction);
        }
        if (!Sessions.holdEntities() && !Sessions.holdConnection()) {
            return read.fetch(() -> load(false), null);
        }
        Duration asOf = read.cache.transactions.seesDataSince();
        return holdingConnection(
                () -> load(asOf == null || Sessions.holdUnsavedChanges()),
                asOf == null ? read.cache.scheduler.now() : asOf);
    }

    /**
     * The engine soon ends this caller's wait, because the load that it waits for may need its connection. Then one such
     * caller on this instance runs the method. That one has a connection, so the others can safely go on waiting for it.
     */
    private @Nullable Object holdingConnection(Supplier<Loaded> load, @Nullable Duration asOf) {
        Place first = read.places.get(0);
        Duration arrived = read.cache.scheduler.now();
        boolean mayWait = !read.mayBeInsideALoad() && !Transaction.isAnySuspended();
        CompletableFuture<Boolean> mine = new CompletableFuture<>();
        Supplier<Loaded> once = () -> {
            CompletableFuture<Boolean> another = read.cache.connectedLoads.putIfAbsent(first.text(), mine);
            boolean gaveUp = read.cache.scheduler.now().minus(arrived).compareTo(SHORT_WAIT) >= 0;
            Result<Object> fresh =
                    another != null && another != mine && gaveUp && mayWait ? freshAfter(another, first) : null;
            return fresh != null && read.fits(fresh.value()) ? new Loaded(fresh.value(), List.of()) : load.get();
        };
        try {
            return read.fetch(once, asOf);
        } finally {
            read.cache.connectedLoads.remove(first.text(), mine);
            mine.complete(true);
        }
    }

    private @Nullable Result<Object> freshAfter(CompletableFuture<Boolean> another, Place place) {
        try {
            return read.cache.scheduler.await(
                            another, place.engine().properties().queryTimeout())
                    ? place.engine().fetchIfFresh(place.text())
                    : null;
        } catch (UnavailableException interrupted) {
            return null;
        }
    }

    private @Nullable Object in(Transaction transaction) {
        for (Place place : read.places) {
            ValueWrapper own = transaction.find(place.cache(), place.text());
            if (own != null && read.fits(own.get())) {
                return own.get();
            }
        }
        if (read.places.stream().anyMatch(place -> transaction.hasChanged(place.cache(), place.text()))
                || read.isInsideOwnLoad()) {
            return alone(transaction);
        }
        if (transaction.seesOnlyCommittedData()) {
            return holdingConnection(() -> run(transaction, null), transaction.began());
        }
        return transaction.mayHoldLease() ? leasedUntilCommit(transaction) : alone(transaction);
    }

    /** Takes no lease and waits for nobody. */
    private @Nullable Object alone(Transaction transaction) {
        for (Place place : read.places) {
            Result<Object> fresh = transaction.hasChanged(place.cache(), place.text())
                    ? null
                    : place.engine().fetchIfFresh(place.text());
            if (fresh != null && read.fits(fresh.value())) {
                return fresh.value();
            }
        }
        return run(transaction, CompletableFuture.completedFuture(Loaded.WITHHELD))
                .value();
    }

    /**
     * The value may hold what the transaction has written, so nobody else may have it before the commit. A worker goes
     * through the engine for this call. If it gets the lease it invites this thread to run the method, and holds the
     * lease until the commit hands it the value.
     */
    private @Nullable Object leasedUntilCommit(Transaction transaction) {
        CompletableFuture<Boolean> invited = new CompletableFuture<>();
        CompletableFuture<Loaded> handover = new CompletableFuture<>();
        CompletableFuture<@Nullable Object> answer = new CompletableFuture<>();
        Supplier<Loaded> invite = () -> invited.complete(true) ? read.cache.await(handover) : Loaded.WITHHELD;
        if (!read.cache.workers.tryRun(() -> Futures.complete(answer, () -> read.fetch(invite, transaction.began())))) {
            return alone(transaction);
        }
        var unused = answer.whenComplete((value, failure) -> invited.complete(false));
        // The engine ends this wait within seconds, because the caller is in a transaction.
        if (!invited.join()) {
            return Futures.join(answer);
        }
        try {
            return run(transaction, handover).value();
        } catch (RuntimeException thrown) {
            // The engine counts the failure, and may have a value to serve in its place.
            handover.completeExceptionally(thrown);
            Object instead = Futures.join(answer);
            if (instead == Loaded.WITHHELD.value()) {
                throw thrown;
            }
            return instead;
        } finally {
            var unusedSame =
                    handover.completeOnTimeout(Loaded.WITHHELD, COMMIT_WITHIN.toMillis(), TimeUnit.MILLISECONDS);
        }
    }

    /** @param handover null if the value is shared at once */
    private Loaded run(Transaction transaction, @Nullable CompletableFuture<Loaded> handover) {
        return transaction.load(read, () -> load(transaction.seesUnsavedChanges()), handover);
    }

    /** @param doubtful whether the session may give the method entities that are not as the database has them */
    private Loaded load(boolean doubtful) {
        Object value = read.running(method);
        if (!doubtful) {
            return read.judge(value);
        }
        read.cache.notices.once(
                "What {} loads is not kept while its JPA session holds unsaved changes, or entities of unknown age.",
                read.caller);
        return new Loaded(value, List.of());
    }
}
