package corral.lab;

import com.google.common.util.concurrent.Uninterruptibles;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** A slot for one background task at a time, which stops when it is interrupted. */
final class Job {

    interface Task {
        void run() throws InterruptedException;
    }

    private final String name;
    private @Nullable Thread thread;

    Job(String name) {
        this.name = name;
    }

    /** Stops the previous task first. */
    synchronized void start(Task task) {
        stop();
        Thread next = new Thread(
                () -> {
                    try {
                        task.run();
                    } catch (InterruptedException stopped) {
                        Thread.currentThread().interrupt();
                    }
                },
                name);
        next.start();
        thread = next;
    }

    /** Asks the task to stop, and returns at once. */
    synchronized void interrupt() {
        if (thread != null) {
            thread.interrupt();
        }
    }

    /** Returns once the task has cleaned up after itself. */
    synchronized void stop() {
        if (thread != null) {
            thread.interrupt();
            Uninterruptibles.joinUninterruptibly(thread, Duration.ofSeconds(30));
        }
    }
}
