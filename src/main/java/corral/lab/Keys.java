package corral.lab;

import corral.lab.load.Zipf;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntSupplier;
import java.util.function.Supplier;
import java.util.stream.IntStream;

/** Which of the demo's regions the traffic asks for. */
enum Keys {
    /** One region whose aggregate is slow. */
    HOT,

    /** Many regions whose aggregates are quick, each in turn. */
    MANY,

    /** The same regions at random, the n-th of them 1/n times as often as the first. */
    ZIPF;

    static final String HOT_REGION = "eu";

    private static final List<String> STORES = IntStream.rangeClosed(1, 200)
            .mapToObj(n -> String.format(Locale.ROOT, "store-%03d", n))
            .toList();

    List<String> regions() {
        return this == HOT ? List.of(HOT_REGION) : STORES;
    }

    /** Many keys are each asked for twice a second, so that they are reloaded soon after they expire. */
    int rate(int hotRate) {
        return this == HOT ? hotRate : 2 * regions().size();
    }

    Supplier<String> paths() {
        List<String> regions = regions();
        Zipf zipf = new Zipf(regions.size(), 1);
        AtomicInteger sent = new AtomicInteger();
        IntSupplier next = this == ZIPF
                ? () -> zipf.draw(ThreadLocalRandom.current())
                : () -> sent.getAndIncrement() % regions.size();
        return () -> "/prices/" + regions.get(next.getAsInt());
    }
}
