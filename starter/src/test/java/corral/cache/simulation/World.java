package corral.cache.simulation;

import com.google.errorprone.annotations.FormatMethod;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Random;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Semaphore;
import java.util.function.BooleanSupplier;

/**
 * Fake time, and threads that take turns. Only one runs at once, until it waits; the seed picks the next from
 * those that could run. So the core's blocking code runs unchanged, and a seed always gives the same history.
 */
final class World implements AutoCloseable {

    /** Unwinds the threads of a process that has crashed. */
    static final class Crash extends Error {}

    /** What a group of threads has in common. */
    static final class Jvm {
        Duration pausedUntil = Duration.ZERO;
        boolean crashed;
    }

    private static final class Task {
        final Jvm process;
        final Semaphore turn = new Semaphore(0);
        Duration wakeAt;
        BooleanSupplier wakeIf = () -> false;

        Task(Jvm process, Duration wakeAt) {
            this.process = process;
            this.wakeAt = wakeAt;
        }

        @Override
        public String toString() {
            return "process %x, thread %x".formatted(process.hashCode() & 0xfff, hashCode() & 0xfff);
        }
    }

    private static final boolean REPLAYING = System.getProperty("seed") != null;

    final Random random;
    private final ExecutorService threads = Executors.newCachedThreadPool();
    private final Semaphore turnOver = new Semaphore(0);
    private final List<Task> tasks = new ArrayList<>();
    private Duration now = Duration.ZERO;
    private Task running;
    private Throwable failure;

    World(long seed) {
        random = new Random(seed);
    }

    Duration now() {
        return now;
    }

    /** A replay of one seed prints its history. */
    @FormatMethod
    void trace(String format, Object... arguments) {
        if (REPLAYING) {
            System.out.printf("%s %s: %s%n", now, running, format.formatted(arguments));
        }
    }

    boolean chance(double probability) {
        return random.nextDouble() < probability;
    }

    /** A duration of more than nothing, and up to this. */
    Duration upTo(Duration most) {
        return Duration.ofNanos(1000 * (1 + random.nextLong(most.toNanos() / 1000)));
    }

    <T> T oneOf(List<T> choices) {
        return choices.get(random.nextInt(choices.size()));
    }

    void spawn(Jvm process, Runnable body) {
        Task task = new Task(process, now);
        tasks.add(task);
        threads.execute(() -> {
            try {
                takeTurn(task);
                body.run();
            } catch (RuntimeException | Error e) {
                // A crashed process dies where it stood, and Spring may have wrapped its Crash on the way out.
                failure = process.crashed ? failure : e;
            } finally {
                tasks.remove(task);
                turnOver.release();
            }
        });
    }

    void sleep(Duration duration) {
        await(() -> false, duration);
    }

    void await(BooleanSupplier condition, Duration timeout) {
        Task task = running;
        task.wakeIf = condition;
        task.wakeAt = now.plus(timeout);
        turnOver.release();
        takeTurn(task);
    }

    /** Runs until this time, and throws whatever a thread throws. */
    void runUntil(Duration end) {
        while (now.compareTo(end) < 0) {
            List<Task> ready =
                    tasks.stream().filter(task -> readyAt(task).equals(now)).toList();
            if (ready.isEmpty()) {
                now = tasks.stream()
                        .map(this::readyAt)
                        .min(Comparator.naturalOrder())
                        .orElse(end);
            } else {
                run(oneOf(ready));
            }
            if (failure != null) {
                throw new AssertionError("At " + now + ": " + failure.getMessage(), failure);
            }
        }
    }

    @Override
    public void close() {
        while (!tasks.isEmpty()) {
            tasks.get(0).process.crashed = true;
            run(tasks.get(0));
        }
        threads.shutdown();
    }

    private Duration readyAt(Task task) {
        Duration wanted = task.wakeIf.getAsBoolean() ? now : task.wakeAt;
        return task.process.crashed ? now : latest(now, latest(wanted, task.process.pausedUntil));
    }

    static Duration latest(Duration one, Duration other) {
        return one.compareTo(other) > 0 ? one : other;
    }

    private void run(Task task) {
        running = task;
        task.turn.release();
        turnOver.acquireUninterruptibly();
    }

    private static void takeTurn(Task task) {
        task.turn.acquireUninterruptibly();
        if (task.process.crashed) {
            throw new Crash();
        }
    }
}
