package corral.cache.internal;

import java.time.Duration;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** One load's way past the limiter and the breaker. The keys of a batch are one load, so their leaders share this. */
final class Admission {

    /** Whether a claim has been handed out. Any further key joins that load. */
    boolean isGranted;

    Duration queuedFor = Duration.ZERO;

    private Limiter.@Nullable Permit permit;

    /** The load's permit. If it has none, this flight asks for one, and holds it. */
    Limiter.@Nullable Permit permit(Flight flight, Supplier<Limiter.@Nullable Permit> request) {
        if (permit == null || permit.isReleased()) {
            permit = request.get();
            if (permit != null) {
                flight.hold(permit);
            }
        }
        return permit;
    }
}
