package corral.cache.internal;

import corral.cache.Lookup;
import corral.cache.Outcome;
import corral.cache.UnavailableException;
import java.time.Duration;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * One request's part in its key's flights: it leads one or follows one, until a result is new enough for it.
 *
 * <p>An invalidation does not stop the flight that is under way. That flight still serves the requests that arrived
 * before the invalidation, and all the later ones share the next. However often a key is invalidated, it has one load
 * at a time, and a request waits for two at most.
 */
final class Sharing {

    static final Duration LONGEST_NESTED_WAIT = Duration.ofSeconds(2);

    private final KeyState<?> state;
    private final Listener listener;

    /** A result is for this request only if its stamp is later. It is fixed once the first flight has ended. */
    private long floor = -1;

    private boolean waited;
    private boolean hadSecondWait;
    private @Nullable Flight leading;

    Sharing(KeyState<?> state, Listener listener) {
        this.state = state;
        this.listener = listener;
    }

    /** Returns null if the flight's result was for its leader alone. */
    @Nullable
    Lookup share(Supplier<Lookup> task, Request<?> request, Patience patience) {
        patience.takePlace();
        while (true) {
            patience.timeLeft();
            long floorBefore = state.floor();
            Flight mine = new Flight();
            Flight flight = state.join(mine);
            Flight.End end;
            try {
                end = flight == mine ? new Flight.Landed(lead(mine, task, request)) : follow(flight, patience);
            } catch (UnavailableException e) {
                waited = true;
                throw e;
            }
            if (floor < 0) {
                floor = Math.max(floorBefore, flight.floor());
            }
            if (end instanceof Flight.Unshared) {
                return null;
            }
            if (end instanceof Flight.Landed landed && accepts(landed.lookup(), flight == mine, request, patience)) {
                Lookup lookup = landed.lookup();
                return flight == mine || lookup.outcome() == Outcome.HIT ? lookup : Lookup.collapsed(lookup.entry());
            }
        }
    }

    /** Runs the task as this flight, and tells the followers how it ended. */
    Lookup lead(Flight flight, Supplier<Lookup> task, Request<?> request) {
        Flight.End end = new Flight.Abandoned();
        leading = flight;
        try {
            Lookup lookup = task.get();
            end = request.loadedForItselfAlone() ? new Flight.Unshared() : new Flight.Landed(lookup);
            return lookup;
        } catch (Patience.Exhausted gaveUp) {
            throw gaveUp;
        } catch (UnavailableException outage) {
            end = new Flight.Failed(outage);
            throw outage;
        } catch (RuntimeException perhapsPersonal) {
            // "Not allowed" for this caller may not be the answer for the next.
            end = new Flight.Unshared();
            throw perhapsPersonal;
        } finally {
            leading = null;
            flight.finish(state, end);
        }
    }

    @Nullable
    Flight leading() {
        return leading;
    }

    boolean hasWaited() {
        return waited;
    }

    private Flight.End follow(Flight flight, Patience patience) {
        Flight.End end = listener.waitFor(() -> {
            patience.await(flight.end);
            return flight.end.join();
        });
        if (end instanceof Flight.Failed failed) {
            throw failed.failure();
        }
        return end;
    }

    private boolean accepts(Lookup lookup, boolean led, Request<?> request, Patience patience) {
        boolean found = lookup.outcome() == Outcome.HIT;
        waited |= !found;
        if (request.isOwn(lookup)) {
            return true;
        }
        if (((Copy<?>) lookup.entry()).stamp() <= floor) {
            if (!found && !hadSecondWait) {
                hadSecondWait = true;
                patience.restart();
            }
            return false;
        }
        if (found) {
            // What to do with a stale entry is for each request's own strategy to decide.
            return led || request.isFresh(lookup.entry());
        }
        // A flight may have slept through a long pause of the process.
        return !request.remaining(lookup.entry())
                .plus(request.properties().waitLimit())
                .isNegative();
    }
}
