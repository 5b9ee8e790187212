package corral.cache.internal;

import corral.cache.CacheProperties;
import corral.cache.Result;
import corral.cache.UnavailableException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiConsumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Reads those keys of a batch that were not plain hits, as one {@link BatchRead} after another. */
public final class Batches<V> {

    /** The most keys in one command to the store, and in one call of a loader. */
    public static final int CHUNK = 500;

    private final EngineParts<V> parts;
    private final Answers answers;
    private final Supplier<ActiveSettings> settings;

    Batches(EngineParts<V> parts, Answers answers, Supplier<ActiveSettings> settings) {
        this.parts = parts;
        this.answers = answers;
        this.settings = settings;
    }

    /** Gives the consumer each id's value, on this thread. No two ids may be equal. */
    public <I> void read(List<I> ids, Batch.Blocking<I, V> batch, BiConsumer<I, @Nullable V> found) {
        for (int from = 0; from < ids.size(); from += CHUNK) {
            Duration arrived = parts.scheduler().now();
            Trust trust = parts.entries().knowledge().trust();
            BatchRead<I, V> read = open(chunkOf(ids, from), batch, trust);
            try {
                follow(read, batch);
            } catch (RuntimeException failure) {
                throw answers.counted(failure, settings.get(), arrived);
            }
            answer(read.results(), arrived, found);
            refreshInBackground(read, batch, parts.workers()::captureContext);
        }
    }

    /** The same for a caller who must not be blocked. */
    public <I> CompletableFuture<?> readLater(
            List<I> ids, Batch.Async<I, V> batch, Workers.Context context, BiConsumer<I, @Nullable V> found) {
        CompletableFuture<?> done = CompletableFuture.completedFuture(true);
        for (int from = 0; from < ids.size(); from += CHUNK) {
            List<I> chunk = chunkOf(ids, from);
            done = done.thenCompose(before -> {
                Duration arrived = parts.scheduler().now();
                return parts.entries().knowledge().trustLater().thenCompose(trust -> {
                    BatchRead<I, V> read = open(chunk, batch, trust);
                    return AsyncRead.ofBatch(parts, read, batch, context).handle((results, failure) -> {
                        if (failure != null) {
                            throw answers.counted(failure, settings.get(), arrived);
                        }
                        answer(results, arrived, found);
                        refreshInBackground(read, batch, () -> context);
                        return true;
                    });
                });
            });
        }
        return done;
    }

    private static <I> List<I> chunkOf(List<I> ids, int from) {
        return ids.subList(from, Math.min(ids.size(), from + CHUNK));
    }

    private <I> BatchRead<I, V> open(List<I> ids, Batch<I, V> batch, Trust trust) {
        boolean inBackground = settings.get().properties().refresh() == CacheProperties.Refresh.BACKGROUND
                && batch.inBackground() != null;
        return open(ids, batch, trust, inBackground, parts.scheduler().random());
    }

    private <I> BatchRead<I, V> open(List<I> ids, Batch<I, V> batch, Trust trust, boolean inBackground, double draw) {
        ActiveSettings inForce = settings.get();
        BatchRead<I, V> read = new BatchRead<>(parts, inForce, inBackground, draw);
        Supplier<Workers.Context> context = parts.workers()::captureContext;
        for (I id : ids) {
            KeyState<V> state = parts.entries().near().open(batch.keyOf(id));
            read.add(id, new Read<>(parts, trust, state, inForce, batch.callerOf(id), context));
        }
        return read;
    }

    /** Follows the steps on the present thread. */
    private <I> void follow(BatchRead<I, V> read, Batch.Blocking<I, V> batch) {
        try {
            for (Step<V> step = read.next(); !(step instanceof Step.Done); step = read.next()) {
                if (step instanceof Step.Load<V> load) {
                    read.finish(() -> load.claim().run(() -> batch.load(read.idsToLoad())));
                } else if (step instanceof Step.Wait<V> wait) {
                    await(wait, read);
                }
            }
        } finally {
            read.close();
        }
    }

    private void await(Step.Wait<V> wait, BatchRead<?, V> read) {
        boolean countsAsWaiter = parts.workers().waiters.tryAcquire();
        if (!countsAsWaiter) {
            read.refuseIfFinal(new UnavailableException(UnavailableException.Reason.BUSY));
        }
        try {
            parts.scheduler().await(wait.until(), wait.atMost());
        } catch (UnavailableException interrupted) {
            read.interrupt();
        } finally {
            if (countsAsWaiter) {
                parts.workers().waiters.release();
            }
        }
    }

    private <I> void answer(Map<I, Result<V>> results, Duration arrived, BiConsumer<I, @Nullable V> found) {
        ActiveSettings inForce = settings.get();
        results.forEach((id, result) ->
                found.accept(id, answers.counted(result, inForce, arrived).value()));
    }

    /** A worker reads the keys that are due again, as a batch that refreshes on its own thread. */
    private <I> void refreshInBackground(BatchRead<I, V> served, Batch<I, V> batch, Supplier<Workers.Context> context) {
        List<I> due = served.refreshesInBackground ? served.idsLeftToRefresh() : List.of();
        Batch.Blocking<I, V> standIn = due.isEmpty() ? null : batch.inBackground();
        if (standIn == null) {
            return;
        }
        Workers.Context callers = context.get();
        parts.workers()
                .tryRun(() -> callers.run(() -> {
                    try {
                        follow(open(due, standIn, parts.entries().knowledge().trust(), false, served.draw), standIn);
                    } catch (RuntimeException failure) {
                        Refresh.report(parts, failure);
                    }
                }));
    }
}
