package corral.cache.spring.annotation;

import corral.cache.internal.Caller;
import corral.cache.internal.Claim;
import corral.cache.internal.Lifetime;
import corral.cache.internal.Workers;
import corral.cache.spring.annotation.Repetition.Run;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Loads a key on a worker, for {@code refresh: background}. */
final class BackgroundCaller extends MethodCaller implements Caller.Blocking<Object> {

    private final Repetition repetition;

    BackgroundCaller(CacheableCall call, Repetition repetition) {
        super(call);
        this.repetition = repetition;
    }

    /** Returns null if the call is to be refreshed by its caller. */
    static @Nullable BackgroundCaller of(CacheableCall call) {
        Repetition repetition = call.repeat();
        return repetition != null && repetition.isPossible(call.cache())
                ? new BackgroundCaller(call, repetition)
                : null;
    }

    @Override
    public Object load(String text) {
        return repetition.start(call.cache(), repetition.original().getArguments());
    }

    @Override
    public void loaded(Claim<Object> claim, @Nullable Object started) {
        Run run = (Run) Objects.requireNonNull(started);
        if (run.ended().isDone()) {
            finish(claim, run);
            return;
        }
        Workers workers = key.engine().workers();
        Workers.Context context = workers.captureContext();
        var unused = run.ended()
                .handle((any, anyFailure) -> true)
                .thenCompose(over -> workers.later(context, () -> finish(claim, run)))
                .exceptionally(failure -> claim.fail(failure) != null);
    }

    @Override
    void keep(CacheKey filled, Claim<Object> claim, @Nullable Object value, Lifetime lifetime) {
        if (filled.hasThisThreadsPrefix() && filled.isThisThreadsKey()) {
            claim.complete(value, lifetime);
        } else {
            claim.discard();
        }
    }

    /** Nobody is waiting for it, so it never goes on in spite of a limit. */
    @Override
    public boolean failsAtLimits() {
        return true;
    }

    private boolean finish(Claim<Object> claim, Run run) {
        super.loaded(claim, run.result());
        return true;
    }
}
