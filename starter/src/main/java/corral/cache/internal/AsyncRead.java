package corral.cache.internal;

import corral.cache.Result;
import corral.cache.Scheduler;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Follows the steps of a {@link Read} or a {@link BatchRead} for a caller that is given a future. A thread is borrowed for
 * each round trip to the store, and for each piece of the host's code. None is held during a wait or a load.
 *
 * @param <L> what the loader gives
 * @param <R> what the caller gets
 */
abstract class AsyncRead<V, L extends @Nullable Object, R> {

    private final Scheduler scheduler;
    private final Workers workers;
    private final Workers.Context context;
    private final CompletableFuture<R> result = new CompletableFuture<>();

    private AsyncRead(EngineParts<V> parts, Workers.Context context) {
        this.scheduler = parts.scheduler();
        this.workers = parts.workers();
        this.context = context;
    }

    static <V> CompletableFuture<Result<V>> ofKey(Read<V> read, Caller.Async<V> caller, Workers.Context context) {
        return new AsyncRead<V, @Nullable V, Result<V>>(read.parts, context) {
            @Override
            Step<V> next() {
                return read.next();
            }

            @Override
            CompletableFuture<@Nullable V> startLoad(Claim<V> claim, boolean mayShare) {
                if (!mayShare) {
                    claim.keepFromOthers();
                }
                return caller.startLoad(claim);
            }

            @Override
            Step<V> finish(Claim<V> claim, Supplier<@Nullable V> loaded) {
                return new Step.Serve<>(read.finish(claim, loaded));
            }

            @Override
            Result<V> resultOf(Step<V> last) {
                return read.result.resultOf(((Step.Serve<V>) last).lookup());
            }

            @Override
            void close() {
                read.limit.stopWaiting();
            }
        }.start();
    }

    static <I, V> CompletableFuture<Map<I, Result<V>>> ofBatch(
            EngineParts<V> parts, BatchRead<I, V> read, Batch.Async<I, V> batch, Workers.Context context) {
        return new AsyncRead<V, Map<I, ? extends @Nullable V>, Map<I, Result<V>>>(parts, context) {
            @Override
            Step<V> next() {
                return read.next();
            }

            @Override
            CompletableFuture<Map<I, ? extends @Nullable V>> startLoad(Claim<V> claim, boolean mayShare) {
                if (!mayShare) {
                    read.keepFromOthers();
                }
                return batch.startLoad(read.idsToLoad(), claim);
            }

            @Override
            Step<V> finish(Claim<V> claim, Supplier<Map<I, ? extends @Nullable V>> loaded) {
                read.finish(loaded);
                return read.next();
            }

            @Override
            Map<I, Result<V>> resultOf(Step<V> last) {
                return read.results();
            }

            @Override
            void close() {
                read.close();
            }
        }.start();
    }

    abstract Step<V> next();

    abstract CompletableFuture<L> startLoad(Claim<V> claim, boolean mayShare);

    /** Ends the load, and returns the step after it. */
    abstract Step<V> finish(Claim<V> claim, Supplier<L> loaded);

    abstract R resultOf(Step<V> last);

    /** Is called at the end, whether that is a result or a failure. */
    abstract void close();

    final CompletableFuture<R> start() {
        queue(this::next);
        return result;
    }

    private void take(Step<V> step) {
        if (step instanceof Step.Wait<V> wait) {
            CompletableFuture<Boolean> late = new CompletableFuture<>();
            Scheduler.Timer timer = scheduler.after(wait.atMost(), () -> late.complete(true));
            var unused = CompletableFuture.anyOf(wait.until(), late).thenRun(() -> {
                timer.cancel();
                queue(this::next);
            });
        } else if (step instanceof Step.Load<V> load) {
            workers.runHostCode(() -> {
                if (!context.run(() -> load(load.claim(), true))) {
                    // Without its caller's tenant or user, the method may load something that is wrong for this key.
                    load(load.claim(), false);
                }
            });
        } else {
            close();
            R answer = resultOf(step);
            workers.runHostCode(() -> context.runAnyway(() -> result.complete(answer)));
        }
    }

    private void load(Claim<V> claim, boolean mayShare) {
        CompletableFuture<CompletableFuture<L>> started = new CompletableFuture<>();
        Futures.complete(started, () -> claim.run(() -> startLoad(claim, mayShare)));
        CompletableFuture<L> value = started.thenCompose(loading -> loading);
        var unused = value.whenComplete((any, anyFailure) -> queue(() -> finish(claim, () -> Futures.join(value))));
    }

    private void queue(Supplier<Step<V>> step) {
        workers.queue(context, () -> {
            try {
                take(step.get());
            } catch (RuntimeException | Error failure) {
                close();
                workers.runHostCode(() -> context.runAnyway(() -> result.completeExceptionally(failure)));
            }
        });
    }
}
