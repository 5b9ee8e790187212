package corral.cache.internal;

import corral.cache.Scheduler;
import java.time.Duration;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** The timers of all of an application's caches, so that a thousand caches need no more threads than one. */
public final class Timers {

    private final Scheduler scheduler;
    private final Supplier<Stream<Engine<?>>> caches;
    private List<Scheduler.Timer> running = List.of();

    public Timers(Scheduler scheduler, Supplier<Stream<Engine<?>>> caches) {
        this.scheduler = scheduler;
        this.caches = caches;
    }

    /** A strategy's timer may wait for the store, so it has a thread of its own, and holds up no lease. */
    public synchronized void start() {
        if (running.isEmpty()) {
            running = List.of(
                    scheduler.every(Leases.RENEW_EVERY, () -> caches.get().forEach(Engine::tick)),
                    scheduler.every(RefreshTimer.TICK_EVERY, () -> caches.get().forEach(Engine::tickStrategy)));
        }
    }

    /** Gives loads a moment to land, and queued changes a last chance. */
    public synchronized void stop() {
        Duration deadline = scheduler.now().plus(Leases.GRACE);
        caches.get().forEach(cache -> cache.drain(deadline));
        running.forEach(Scheduler.Timer::cancel);
        running = List.of();
    }
}
