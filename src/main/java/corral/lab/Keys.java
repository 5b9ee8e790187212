package corral.lab;

import java.util.List;
import java.util.Locale;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import java.util.stream.IntStream;

/** Which of the demo's regions the traffic asks for. */
enum Keys {
    /** One region whose aggregate is slow. */
    HOT(List.of("eu")),

    /** Many regions whose aggregates are quick. */
    MANY(IntStream.rangeClosed(1, 200)
            .mapToObj(n -> String.format(Locale.ROOT, "store-%03d", n))
            .toList());

    @SuppressWarnings("ImmutableEnumChecker") // the lists are unmodifiable
    final List<String> regions;

    Keys(List<String> regions) {
        this.regions = regions;
    }

    /** Many keys are each asked for twice a second, so that they are reloaded soon after they expire. */
    int rate(int hotRate) {
        return this == HOT ? hotRate : 2 * regions.size();
    }

    /** Each region in turn, for ever. */
    Supplier<String> paths() {
        AtomicInteger sent = new AtomicInteger();
        return () -> "/prices/" + regions.get(sent.getAndIncrement() % regions.size());
    }
}
