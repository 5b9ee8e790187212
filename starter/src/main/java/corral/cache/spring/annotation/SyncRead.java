package corral.cache.spring.annotation;

import corral.cache.Result;
import java.time.Duration;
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
        return read.fetch(() -> read.judge(read.running(method)), null);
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
            return read.fetch(() -> run(transaction, null), transaction.began());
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
        return transaction.load(read, () -> read.judge(read.running(method)), handover);
    }
}
