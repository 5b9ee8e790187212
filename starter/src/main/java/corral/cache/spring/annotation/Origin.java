package corral.cache.spring.annotation;

import corral.cache.internal.Claim;
import corral.cache.internal.Workers;
import org.jspecify.annotations.Nullable;
import reactor.util.context.ContextView;

/** What was on the thread that called an async method, which need not be the one that subscribes. */
record Origin(Workers.Context context, @Nullable Claim<?> enclosingLoad) {

    static Origin here(NamedCache cache) {
        return new Origin(cache.engine.workers().captureContext(), Claim.running());
    }

    /** The load that a subscription is inside, if any. It is called on the thread that subscribes. */
    @Nullable
    Claim<?> enclosingLoadIn(ContextView subscribers) {
        return subscribers.getOrDefault(Claim.class, enclosingLoad == null ? Claim.running() : enclosingLoad);
    }
}
