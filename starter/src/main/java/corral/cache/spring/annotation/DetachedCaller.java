package corral.cache.spring.annotation;

import corral.cache.internal.Claim;
import corral.cache.internal.Lifetime;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** One key of a batch whose method runs off its caller's thread, because it is async or is refreshed in the background. */
final class DetachedCaller extends MethodCaller {

    private final @Nullable Claim<?> enclosingLoad;
    private final Predicate<CacheKey> ranWith;
    private final boolean inBackground;

    /** @param ranWith whether the method ran with the arguments and the tenant that a key was made from */
    DetachedCaller(
            CacheableCall call, @Nullable Claim<?> enclosingLoad, Predicate<CacheKey> ranWith, boolean inBackground) {
        super(call);
        this.enclosingLoad = enclosingLoad;
        this.ranWith = ranWith;
        this.inBackground = inBackground;
    }

    @Override
    void keep(CacheKey filled, Claim<Object> claim, @Nullable Object value, Lifetime lifetime) {
        keepIf(ranWith.test(filled), claim, value, lifetime);
    }

    @Override
    public boolean failsAtLimits() {
        return inBackground || super.failsAtLimits();
    }

    @Override
    public @Nullable Claim<?> enclosingLoad() {
        return enclosingLoad;
    }
}
