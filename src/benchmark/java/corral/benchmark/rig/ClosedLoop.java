package corral.benchmark.rig;

import static com.google.common.base.Preconditions.checkState;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import corral.lab.load.LoadGenerator;
import corral.lab.load.Response;
import java.time.Duration;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.Semaphore;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Consumer;

/** Workers that each wait for an answer, think, and ask again. */
public final class ClosedLoop {
    /** A worker whose instance has died asks the next, as a proxy would, and the time of both counts. */
    private static final int RETRIES = 1;

    private final LoadGenerator load;
    private final String path;
    private final Duration think;
    private final Consumer<Response> listener;
    private final ScheduledExecutorService timer = Executors.newSingleThreadScheduledExecutor();
    private final Semaphore finished = new Semaphore(0);
    private final long endNanos;

    private ClosedLoop(LoadGenerator load, String path, Duration think, Duration length, Consumer<Response> listener) {
        this.load = load;
        this.path = path;
        this.think = think;
        this.listener = listener;
        this.endNanos = System.nanoTime() + length.toNanos();
    }

    /** Returns once every worker has its last answer. Each pause is drawn from half to 1.5 times {@code think}. */
    public static void run(
            LoadGenerator load, String path, int workers, Duration think, Duration length, Consumer<Response> listener)
            throws InterruptedException {
        ClosedLoop loop = new ClosedLoop(load, path, think, length, listener);
        try {
            for (int worker = 0; worker < workers; worker++) {
                loop.next(worker);
            }
            checkState(
                    loop.finished.tryAcquire(workers, length.plusMinutes(1).toSeconds(), SECONDS),
                    "A worker never finished");
        } finally {
            loop.timer.shutdownNow();
        }
    }

    private void next(int turn) {
        long now = System.nanoTime();
        if (now - endNanos < 0) {
            ask(turn, now, RETRIES);
        } else {
            finished.release();
        }
    }

    private void ask(int turn, long dueNanos, int retries) {
        load.send(turn, path, dueNanos, response -> {
            if (response.status() == Response.NO_ANSWER && retries > 0) {
                ask(turn + 1, dueNanos, retries - 1);
            } else {
                listener.accept(response);
                thinkThenAsk(turn);
            }
        });
    }

    @SuppressWarnings("FutureReturnValueIgnored") // run() notices a worker that is lost
    private void thinkThenAsk(int turn) {
        if (think.isZero()) {
            next(turn);
        } else {
            long pause = (long) (think.toNanos() * ThreadLocalRandom.current().nextDouble(0.5, 1.5));
            timer.schedule(() -> next(turn), pause, NANOSECONDS);
        }
    }
}
