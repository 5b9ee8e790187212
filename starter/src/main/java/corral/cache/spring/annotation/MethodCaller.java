package corral.cache.spring.annotation;

import corral.cache.internal.Caller;
import corral.cache.internal.Claim;
import corral.cache.internal.Lifetime;
import org.jspecify.annotations.Nullable;

/** What the engine's callers have in common when the loader is one of the host's methods. */
abstract class MethodCaller implements Caller<Object> {

    final CacheableCall call;

    /** The key that is read and claimed. The call's other keys are only filled. */
    final CacheKey key;

    MethodCaller(CacheableCall call) {
        this.call = call;
        this.key = call.keys().get(0);
    }

    @Override
    public void loaded(Claim<Object> claim, @Nullable Object value) {
        for (int i = 0; i < call.keys().size(); i++) {
            CacheKey filled = call.keys().get(i);
            if (filled.accepts(value)) {
                Lifetime lifetime = filled.lifetimeOf(value);
                keep(
                        filled,
                        i == 0 ? claim : filled.engine().delayedWrites().claimBeside(claim, filled.key()),
                        call.valueType().toCache(value),
                        lifetime);
            } else if (i == 0) {
                claim.discardAsUncacheable();
            }
        }
    }

    /** Ends one key's claim with a value that the key accepts, in the form in which it is cached. */
    abstract void keep(CacheKey filled, Claim<Object> claim, @Nullable Object value, Lifetime lifetime);

    /** For a method that has run off its caller's thread. */
    final void keepIf(boolean ranWithCallersKey, Claim<Object> claim, @Nullable Object value, Lifetime lifetime) {
        if (ranWithCallersKey) {
            claim.complete(value, lifetime);
            return;
        }
        call.cache()
                .warn(
                        "A result of {} is not kept, because the method ran with another key or key prefix than its caller had.",
                        call.name());
        claim.discard();
    }

    @Override
    public Caller.@Nullable Blocking<Object> inBackground() {
        return BackgroundCaller.of(call);
    }

    @Override
    public boolean failsAtLimits() {
        return key.engine().properties().failAtLimits();
    }

    @Override
    public boolean canUse(@Nullable Object value) {
        return key.cache().fits(call.valueType(), value);
    }

    @Override
    public Object method() {
        return call.name();
    }
}
