package corral.lab;

import java.net.ConnectException;
import java.net.NoRouteToHostException;
import java.net.UnknownHostException;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.http.HttpStatus;
import org.springframework.web.client.HttpClientErrorException;
import org.springframework.web.client.RestClientException;
import org.springframework.web.client.RestClientResponseException;

/**
 * Watches one instance and keeps it on the fleet's switch. It has a thread of its own, so an instance that is slow to
 * answer holds up neither the others nor the console.
 */
final class Keeper {

    private static final Logger log = LoggerFactory.getLogger(Keeper.class);

    private static final long PAUSE_MILLIS = 500;
    private static final int MAX_ORDERS = 32;

    enum Condition {
        READY,
        STARTING,
        /** It has not answered in time, but may well be running. */
        SILENT,
        /** Nothing listens at its address. */
        DOWN
    }

    /** What the instance last said of itself. */
    record Report(Instance.Life life, Settings settings, List<String> strategies) {}

    interface Owner {
        @Nullable
        Switch held();

        void changed();

        void died(Keeper keeper);
    }

    final Instance instance;
    private final Owner owner;
    private final Job job = new Job("keeper");
    private final Semaphore wakeUps = new Semaphore(0);
    private final Queue<Consumer<Instance>> orders = new ArrayBlockingQueue<>(MAX_ORDERS);
    private volatile CompletableFuture<Void> nextVisit = new CompletableFuture<>();
    private volatile Condition condition = Condition.DOWN;
    private volatile @Nullable Report report;
    private boolean switched;

    Keeper(Instance instance, Owner owner) {
        this.instance = instance;
        this.owner = owner;
    }

    void start() {
        job.start(() -> {
            while (true) {
                CompletableFuture<Void> visit = nextVisit;
                nextVisit = new CompletableFuture<>();
                condition = visit();
                owner.changed();
                visit.complete(null);
                if (wakeUps.tryAcquire(PAUSE_MILLIS, TimeUnit.MILLISECONDS)) {
                    wakeUps.drainPermits();
                }
            }
        });
    }

    /** Completes when a visit that began after this call has ended, however it went. */
    CompletableFuture<Void> visitNow() {
        CompletableFuture<Void> visit = nextVisit;
        wakeUps.release();
        return visit;
    }

    /** The order is carried out at the next visit that the instance answers, unless it dies first. */
    void order(Consumer<Instance> order) {
        if (report != null && !orders.offer(order)) {
            throw new Refusal(HttpStatus.SERVICE_UNAVAILABLE, instance.name() + " is not answering. Try again later");
        }
    }

    private Condition visit() {
        try {
            if (!instance.isReady()) {
                return Condition.STARTING;
            }
            Instance.Life life = instance.life();
            Report last = report;
            if (last != null && !last.life().startedAt().equals(life.startedAt())) {
                noteDeath();
            }
            Instance.Cache cache = instance.cache();
            report = new Report(life, corrected(cache.settings(), life.configured()), cache.strategies());
            carryOutOrders();
            return Condition.READY;
        } catch (RestClientException e) {
            if (e.contains(ConnectException.class)
                    || e.contains(NoRouteToHostException.class)
                    || e.contains(UnknownHostException.class)) {
                noteDeath();
                return Condition.DOWN;
            }
            return Condition.SILENT;
        }
    }

    private void noteDeath() {
        if (report != null) {
            report = null;
            orders.clear();
            owner.died(this);
        }
    }

    private Settings corrected(Settings actual, Settings configured) {
        Switch held = owner.held();
        if (held == null) {
            Settings restored = switched ? instance.apply(configured) : actual;
            switched = false;
            return restored;
        }
        switched = true;
        try {
            Settings applied = actual.equals(held.settings()) ? actual : instance.apply(held.settings());
            held.accepted(applied);
            return applied;
        } catch (HttpClientErrorException.BadRequest e) {
            held.refused(Refusal.reasonIn(e));
            return actual;
        }
    }

    private void carryOutOrders() {
        for (Consumer<Instance> order = orders.peek(); order != null; order = orders.peek()) {
            try {
                order.accept(instance);
            } catch (RestClientResponseException e) {
                log.warn("{} refused a fault: {}", instance.name(), Refusal.reasonIn(e));
            }
            orders.remove();
        }
    }

    Condition condition() {
        return condition;
    }

    /** Null from the instance's death until it is ready again. */
    @Nullable
    Report report() {
        return report;
    }

    void stop() {
        job.stop();
    }
}
