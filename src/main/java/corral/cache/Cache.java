package corral.cache;

import java.time.Duration;
import java.util.List;
import org.springframework.context.SmartLifecycle;

/** The cache's front door. It hands each request to the strategy in force, and runs the two timers. */
public final class Cache implements SmartLifecycle {

    private static final Duration SWEEP_EVERY = Duration.ofSeconds(1);
    private static final Duration TICK_EVERY = Duration.ofMillis(250);

    private final Switchboard switchboard;
    private final Store store;
    private final Scheduler scheduler;
    private final CacheListener listener;
    private final NearCache near;
    private final Slot.Parts parts;
    private volatile List<Scheduler.Timer> timers = List.of();

    public Cache(
            CacheProperties properties,
            Switchboard switchboard,
            Loader loader,
            Guard guard,
            Store store,
            Scheduler scheduler,
            CacheListener listener) {
        this.switchboard = switchboard;
        this.store = store;
        this.scheduler = scheduler;
        this.listener = listener;
        this.near = new NearCache(properties, scheduler);
        this.parts = new Slot.Parts(
                new Tiers(store, near, scheduler, listener),
                new Leases(store, scheduler),
                new Recomputer(loader, guard, scheduler, listener, properties),
                scheduler,
                properties);
    }

    /** Answers a request, or throws {@link UnavailableException}. */
    public Answer get(String key) {
        Duration arrived = scheduler.now();
        Settings settings = switchboard.settings();
        KeyState state = near.open(key);
        state.markRead(arrived);
        Slot slot = new Slot(parts, state, settings, arrived);
        try {
            Lookup lookup = settings.strategy().get(slot);
            Duration now = scheduler.now();
            Answer answer = slot.answer(lookup, now);
            listener.answered(settings.strategy(), answer, now.minus(arrived));
            return answer;
        } catch (UnavailableException e) {
            listener.unavailable(settings.strategy(), scheduler.now().minus(arrived));
            throw e;
        }
    }

    /** Fills the key as a request would, without counting as one. */
    public void warm(String key) {
        Settings settings = switchboard.settings();
        settings.strategy().get(new Slot(parts, near.open(key), settings, scheduler.now()));
    }

    /** Whether the fleet has anything for the key. Asking leaves nothing behind. Throws {@link StoreException}. */
    public boolean knows(String key) {
        return near.find(key).filter(KeyState::isInUse).isPresent() || store.knows(key);
    }

    /** Invalidates the key for the whole fleet, or throws {@link StoreException}. */
    public void invalidate(String key) {
        parts.tiers().invalidate(key);
    }

    @Override
    public void start() {
        store.subscribe(parts.tiers()::onMessage);
        timers = List.of(scheduler.every(SWEEP_EVERY, parts.tiers()::sweep), scheduler.every(TICK_EVERY, this::tick));
    }

    @Override
    public void stop() {
        timers.forEach(Scheduler.Timer::cancel);
        timers = List.of();
        parts.leases().close();
    }

    @Override
    public boolean isRunning() {
        return !timers.isEmpty();
    }

    /** Stops after the web server has drained, and before the store's connections close in phase 0. */
    @Override
    public int getPhase() {
        return 100;
    }

    private void tick() {
        Settings settings = switchboard.settings();
        Duration now = scheduler.now();
        Duration idleSince = now.minus(parts.properties().idleTimeout());
        List<String> configured = parts.properties().regions();
        configured.forEach(near::open);
        for (KeyState state : near.all()) {
            if (state.wasReadSince(idleSince) || configured.contains(state.key())) {
                settings.strategy().onTimer(new Slot(parts, state, settings, now));
            }
        }
    }
}
