package corral.cache.internal;

import corral.cache.Scheduler;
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
    static int run(Collection<String> keys, Consumer<String> read, int permits, Duration limit, Parts<?> parts) {
        Scheduler scheduler = parts.scheduler();
        List<String> shuffled = new ArrayList<>(keys);
        Collections.shuffle(shuffled, new Random(Double.doubleToLongBits(scheduler.random())));
        Queue<String> left = new ConcurrentLinkedQueue<>(shuffled);
        AtomicInteger warmed = new AtomicInteger();
        List<CompletableFuture<?>> threads = new ArrayList<>();
        for (int i = 0; i < Math.min(permits, MAX_THREADS); i++) {
            threads.add(parts.threads().supply(() -> {
                for (String key = left.poll(); key != null; key = left.poll()) {
                    try {
                        read.accept(key);
                        warmed.incrementAndGet();
                    } catch (RuntimeException e) {
                        // The key loads when it is first read, and that caller is told why if it fails again.
                    }
                }
                return true;
            }));
        }
        scheduler.await(CompletableFuture.allOf(threads.toArray(CompletableFuture<?>[]::new)), limit);
        left.clear();
        return warmed.get();
    }
}
