package corral.cache.internal;

import corral.cache.Entry;
import corral.cache.Lookup;
import corral.cache.Outcome;
import corral.cache.Result;
import corral.cache.Staleness;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** Collects what a {@link Read} meets on its way, and makes its {@link Result}. */
final class ResultBuilder<V> {

    private final Read<V> read;

    /** Whether the read has waited for a load, whatever came of that. */
    boolean waited;

    /** Of the last copy that the read looked at. */
    long passedOverStamp;

    private boolean foundExpired;

    /** The entry whose value is at hand, so that it is not decoded twice, and a loader's caller gets the very object. */
    private @Nullable Entry decoded;

    private @Nullable V value;

    ResultBuilder(Read<V> read) {
        this.read = read;
    }

    void see(Copy<V> copy) {
        read.parts.entries().noteRead(read.state, copy);
        passedOverStamp = copy.stamp();
        foundExpired |= !read.isFresh(copy);
    }

    /** A copy that is not trusted, no longer decodes, or holds another type than the caller needs, is a miss. */
    boolean canUse(Copy<V> copy) {
        try {
            return read.trust.allows(copy) && read.caller.canUse(valueOf(copy));
        } catch (RuntimeException unreadable) {
            return false;
        }
    }

    /** The caller's own loader has returned this value. */
    Lookup loaded(Claim<V> claim, @Nullable V own) {
        Lookup lookup = claim.lookup();
        decoded = lookup.entry();
        value = own;
        return lookup;
    }

    Result<V> resultOf(Lookup lookup) {
        Copy<V> copy = copyOf(lookup);
        boolean hasWaited = hasWaited(lookup);
        // A read that was already waiting may get an invalidated result, but nobody may cache it.
        boolean reusable = read.state.isValid(copy) && !copy.freshFor().isZero();
        return new Result<>(
                valueOf(copy),
                hasWaited && lookup.outcome() == Outcome.HIT ? Outcome.COLLAPSED : lookup.outcome(),
                copy.age(read.parts.scheduler().now()),
                reusable ? copy.freshFor() : Duration.ZERO,
                reusable && !copy.hasOwnTtl() ? read.settings.staleness() : Staleness.NONE,
                foundExpired,
                hasWaited);
    }

    boolean hasWaited(Lookup lookup) {
        return switch (lookup.outcome()) {
            case HIT, STALE, STALE_ON_ERROR -> waited;
            case MISS, UNSTORED, COLLAPSED, UNAVAILABLE -> true;
        };
    }

    @SuppressWarnings("unchecked") // A strategy can only return an entry that this parts gave it.
    Copy<V> copyOf(Lookup lookup) {
        return (Copy<V>) lookup.entry();
    }

    private @Nullable V valueOf(Copy<V> copy) {
        if (decoded != copy) {
            value = copy.value(read.parts.entries().codec());
            decoded = copy;
        }
        return value;
    }
}
