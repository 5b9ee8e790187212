package corral.benchmark.shop;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntConsumer;
import java.util.function.IntUnaryOperator;
import java.util.stream.IntStream;

/** Threads that each make a call, wait for it, and make the next. A call that throws fails the whole run. */
final class Clients {
    static final Executor PLATFORM_THREADS = task -> new Thread(task).start();
    private static final int COUNT = 32;

    private Clients() {}

    record Calls(long count, Duration took) {
        double perSecond() {
            return count * 1e9 / took.toNanos();
        }
    }

    /** The call is given its client's number. */
    static Calls callFor(int clients, Duration length, IntConsumer call) {
        return callFor(clients, PLATFORM_THREADS, length, call);
    }

    static Calls callFor(int clients, Executor threads, Duration length, IntConsumer call) {
        long end = System.nanoTime() + length.toNanos();
        return run(clients, threads, client -> {
            int calls = 0;
            for (; System.nanoTime() - end < 0; calls++) {
                call.accept(client);
            }
            return calls;
        });
    }

    /** Makes one call for each key from 0 up to the count. */
    static Calls callForEach(int keys, IntConsumer call) {
        AtomicInteger next = new AtomicInteger();
        return run(COUNT, PLATFORM_THREADS, client -> {
            int calls = 0;
            for (int key = next.getAndIncrement(); key < keys; key = next.getAndIncrement(), calls++) {
                call.accept(key);
            }
            return calls;
        });
    }

    private static Calls run(int count, Executor threads, IntUnaryOperator client) {
        long start = System.nanoTime();
        List<CompletableFuture<Integer>> clients = IntStream.range(0, count)
                .mapToObj(number -> CompletableFuture.supplyAsync(() -> client.applyAsInt(number), threads))
                .toList();
        long calls = clients.stream().mapToLong(CompletableFuture::join).sum();
        return new Calls(calls, Duration.ofNanos(System.nanoTime() - start));
    }
}
