package corral.cache.internal;

import corral.cache.Lookup;
import corral.cache.Result;
import corral.cache.Scheduler;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Follows a {@link Read}'s steps for a caller that is given a future. A thread is borrowed for each round trip to the
 * store, and for each piece of the host's code. None is held while the read waits, or while its load is under way.
 */
final class AsyncRead<V> {

    private final Read<V> read;
    private final Caller.Async<V> caller;
    private final Workers.Context context;
    private final Workers workers;
    private final CompletableFuture<Result<V>> result = new CompletableFuture<>();

    AsyncRead(Read<V> read, Caller.Async<V> caller, Workers.Context context) {
        this.read = read;
        this.caller = caller;
        this.context = context;
        this.workers = read.parts.workers();
    }

    CompletableFuture<Result<V>> start() {
        queue(this::step);
        return result;
    }

    private void step() {
        Step<V> step = read.next();
        if (step instanceof Step.Serve<V> serve) {
            answer(serve.lookup());
        } else if (step instanceof Step.Wait<V> wait) {
            CompletableFuture<Boolean> late = new CompletableFuture<>();
            Scheduler.Timer timer = read.parts.scheduler().after(wait.atMost(), () -> late.complete(true));
            var unused = CompletableFuture.anyOf(wait.until(), late).thenRun(() -> {
                timer.cancel();
                queue(this::step);
            });
        } else if (step instanceof Step.Load<V> load) {
            workers.runHostCode(() -> {
                if (!context.run(() -> load(load.claim()))) {
                    // Without its caller's tenant or user, the method may load something that is wrong for this key.
                    load.claim().keepFromOthers();
                    load(load.claim());
                }
            });
        }
    }

    private void load(Claim<V> claim) {
        CompletableFuture<CompletableFuture<@Nullable V>> started = new CompletableFuture<>();
        Futures.complete(started, () -> claim.run(() -> caller.startLoad(claim)));
        CompletableFuture<@Nullable V> value = started.thenCompose(loading -> loading);
        var unused = value.whenComplete((any, anyFailure) ->
                queue(() -> answer(read.finish(claim, () -> Futures.join(value)))));
    }

    private void answer(Lookup lookup) {
        read.limit.stopWaiting();
        Result<V> answer = read.result.resultOf(lookup);
        workers.runHostCode(() -> context.runAnyway(() -> result.complete(answer)));
    }

    private void queue(Runnable work) {
        workers.queue(context, () -> {
            try {
                work.run();
            } catch (RuntimeException | Error failure) {
                workers.runHostCode(() -> context.runAnyway(() -> result.completeExceptionally(failure)));
                read.limit.stopWaiting();
            }
        });
    }
}
