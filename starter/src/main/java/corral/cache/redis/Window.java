package corral.cache.redis;

import corral.cache.internal.StoreException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Lets a few commands be unanswered at once, and has the others wait without a thread. Sent all together, a burst of
 * writes would time out in its own queue, and so would the renewals behind it.
 */
final class Window {

    private static final int SIZE = 100;
    private static final int MAX_WAITING = 100_000;

    private final Deque<Runnable> waiting = new ArrayDeque<>();
    private int unanswered;
    private boolean sending;

    /** Sends the command when its turn comes. */
    <T> CompletableFuture<T> send(Supplier<CompletableFuture<T>> command) {
        CompletableFuture<Boolean> turn = new CompletableFuture<>();
        CompletableFuture<T> reply = turn.thenCompose(any -> command.get()).whenComplete((any, anyFailure) -> ended());
        synchronized (this) {
            if (waiting.size() >= MAX_WAITING) {
                return CompletableFuture.failedFuture(new StoreException(null));
            }
            waiting.add(() -> turn.complete(true));
        }
        sendWhatFits();
        return reply;
    }

    private void ended() {
        synchronized (this) {
            unanswered--;
        }
        sendWhatFits();
    }

    /** One thread sends at a time, so that commands which fail at once are a loop and not a deep recursion. */
    private void sendWhatFits() {
        for (Runnable next = take(false); next != null; next = take(true)) {
            next.run();
        }
    }

    private synchronized @Nullable Runnable take(boolean isTheSender) {
        if (sending && !isTheSender) {
            return null;
        }
        Runnable next = unanswered < SIZE ? waiting.poll() : null;
        sending = next != null;
        unanswered += sending ? 1 : 0;
        return next;
    }
}
