package corral.cache.internal;

import corral.cache.Scheduler;
import corral.cache.UnavailableException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Queue;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;

/**
 * Reads many keys, several at a time. Each instance takes them in an order of its own, so instances that warm up
 * together mostly load different keys, and find the rest in the store.
 */
final class WarmUp {

    private static final int MAX_THREADS = 16;

    private WarmUp() {}

    /** Returns how many keys were read within the limit. */
    static int run(Collection<String> keys, Consumer<String> read, Duration limit, EngineParts<?> parts) {
        Scheduler scheduler = parts.scheduler();
        List<String> shuffled = new ArrayList<>(keys);
        Collections.shuffle(shuffled, new Random(Double.doubleToLongBits(scheduler.random())));
        Queue<String> left = new ConcurrentLinkedQueue<>(shuffled);
        AtomicInteger warmed = new AtomicInteger();
        List<CompletableFuture<?>> threads = new ArrayList<>();
        Workers.Context context = parts.workers().captureContext();
        Runnable readAll = () -> {
            for (String key = left.poll(); key != null; key = left.poll()) {
                try {
                    read.accept(key);
                    warmed.incrementAndGet();
                } catch (RuntimeException e) {
                    // The key loads when it is first read, and that caller is told why if it fails again.
                }
            }
        };
        for (int i = 0; i < Math.min(parts.guard().limiter().limit(), MAX_THREADS); i++) {
            threads.add(CompletableFuture.runAsync(() -> context.runAnyway(readAll), task -> {
                if (!parts.workers().tryRun(task)) {
                    throw new UnavailableException(UnavailableException.Reason.BUSY);
                }
            }));
        }
        scheduler.await(CompletableFuture.allOf(threads.toArray(CompletableFuture<?>[]::new)), limit);
        left.clear();
        return warmed.get();
    }
}
