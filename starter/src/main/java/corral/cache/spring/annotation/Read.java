package corral.cache.spring.annotation;

import corral.cache.Result;
import corral.cache.UnavailableException;
import corral.cache.internal.Load;
import corral.cache.internal.Load.Holds;
import java.time.Duration;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import reactor.util.context.ContextView;

/** Asks the engine for one call's value. {@link SyncRead} and {@link AsyncRead} decide on which thread. */
final class Read {

    private static final Duration RETRY_WHEN_BUSY = Duration.ofMillis(20);
    private static final ThreadLocal<@Nullable Read> running = new ThreadLocal<>();

    final List<Place> places;

    /** The first cache. It lends the call its clock, its workers and its transactions. */
    final NamedCache cache;

    /** Names the caller in the log, and tells its loads from another method's. */
    final Object caller;

    private final @Nullable BackgroundRefresh background;

    /** The read whose method made this call. */
    private final @Nullable Read outer;

    Read(List<Place> places, Object caller, @Nullable BackgroundRefresh background) {
        this(places, caller, background, running.get());
    }

    private Read(List<Place> places, Object caller, @Nullable BackgroundRefresh background, @Nullable Read outer) {
        this.outer = outer;
        this.places = places;
        this.cache = places.get(0).cache();
        this.caller = caller;
        this.background = background;
    }

    /** Only the first place is tried, because it wins if Redis has a value for it. It never blocks. */
    @Nullable
    Result<Object> plainHit() {
        Result<Object> hit = cache.plainHit(places.get(0).text());
        return hit != null && fits(hit.value()) ? hit : null;
    }

    /** Whether the caller can be given this cached value. */
    boolean fits(@Nullable Object value) {
        return !(caller instanceof CachedMethod method) || method.valueType.fits(value);
    }

    /** Call it on the thread that ran the method, whose context {@code unless} may read. */
    Loaded judge(@Nullable Object value) {
        return new Loaded(
                value, places.stream().filter(place -> place.accepts(value)).toList());
    }

    /** The same read for a subscriber, whose context may tell of a load that its thread knows nothing of. */
    Read within(ContextView context) {
        return new Read(places, caller, background, context.getOrDefault(Read.class, outer));
    }

    /** Whether it is inside a load of one of its own keys, so that waiting would be waiting for itself. */
    boolean isInsideOwnLoad() {
        for (Read around = outer; around != null; around = around.outer) {
            if (around.places.stream().anyMatch(held -> places.stream().anyMatch(held::isSameEntry))) {
                return true;
            }
        }
        return false;
    }

    /** Whether a load may be waiting for it. Another method that loads its key may have handed it to this thread. */
    boolean mayBeInsideALoad() {
        return outer != null
                || places.stream()
                        .anyMatch(place -> place.cache().loading.getOrDefault(place.text(), caller) != caller);
    }

    /**
     * Returns the first place's fresh value, or else has one call in the fleet run the method for all the places.
     *
     * @param asOf how old the data that the method sees may be, if the caller has a transaction or a session
     */
    @Nullable
    Object fetch(Supplier<Loaded> method, @Nullable Duration asOf) {
        Holds holds = asOf != null || mayBeInsideALoad() ? Holds.RESOURCES : Holds.NOTHING;
        Fetch fetch = new Fetch(method, asOf, outer != null ? Holds.A_PERMIT : holds);
        for (int tries = 0; tries < 2; tries++) {
            List<Place> from = whereToRead();
            Object value = fetch.through(from);
            if (fits(value) || (fetch.loaded != null && value == fetch.loaded.value())) {
                return value;
            }
            cache.notices.once(
                    "Cache '{}' held a value of another type than {} returns, and evicted it.", cache.name(), caller);
            from.forEach(place -> place.engine().evict(place.text()));
        }
        return method.get().value();
    }

    private List<Place> whereToRead() {
        if (places.size() > 1) {
            for (Place place : places) {
                if (place.engine().hasFresh(place.text())) {
                    return List.of(place);
                }
            }
        }
        return places;
    }

    /** Runs the method, so that the calls which it makes can tell that they are inside this load. */
    <T extends @Nullable Object> T running(Supplier<T> method) {
        Read before = running.get();
        running.set(this);
        places.forEach(place -> place.cache().loading.putIfAbsent(place.text(), caller));
        try {
            return method.get();
        } finally {
            places.forEach(place -> place.cache().loading.remove(place.text(), caller));
            running.set(before);
        }
    }

    private final class Fetch {

        private final Supplier<Loaded> method;
        private final @Nullable Duration asOf;
        private final Holds holds;
        private @Nullable Loaded loaded;

        Fetch(Supplier<Loaded> method, @Nullable Duration asOf, Holds holds) {
            this.method = method;
            this.asOf = asOf;
            this.holds = holds;
        }

        /** Each place's load is the next place's read, so that each has its own lease and its own fence. */
        @Nullable
        Object through(List<Place> remaining) {
            if (remaining.isEmpty()) {
                loaded = method.get();
                return loaded.value();
            }
            Place place = remaining.get(0);
            Supplier<@Nullable Object> rest = () -> through(remaining.subList(1, remaining.size()));
            return orWithoutEngine(
                    place,
                    new Load<>(
                            key -> rest.get(),
                            value -> loaded != null && loaded.keptIn().contains(place),
                            true,
                            background == null ? null : background.of(place),
                            asOf,
                            holds));
        }

        /**
         * Spring's own cache refuses nobody. So unless the host has set the limit that refuses, a call waits for its
         * turn while the cache is busy, and in the end runs the method for itself.
         */
        private @Nullable Object orWithoutEngine(Place place, Load<Object> load) {
            NamedCache named = place.cache();
            Duration deadline =
                    named.scheduler.now().plus(named.engine.properties().waitLimit());
            while (true) {
                try {
                    return named.engine.fetch(place.text(), load).value();
                } catch (UnavailableException refusal) {
                    // The method's own exceptions come wrapped, so this is never one of those.
                    if (named.settings.enforces(refusal.reason())
                            && !Thread.currentThread().isInterrupted()) {
                        throw refusal;
                    }
                    if (refusal.reason() != UnavailableException.Reason.BUSY
                            || holds != Holds.NOTHING
                            || !pause(named, deadline)) {
                        named.notices.once(
                                "A call of {} goes past cache '{}', and its result is not kept. {}.",
                                caller,
                                named.name(),
                                refusal.getMessage());
                        return load.loader().load(place.text());
                    }
                }
            }
        }

        private boolean pause(NamedCache named, Duration deadline) {
            try {
                named.scheduler.sleep(RETRY_WHEN_BUSY);
                return named.scheduler.now().compareTo(deadline) < 0;
            } catch (UnavailableException interrupted) {
                return false;
            }
        }
    }
}
