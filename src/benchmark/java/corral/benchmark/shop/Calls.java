package corral.benchmark.shop;

import static com.google.common.base.Preconditions.checkState;

import java.time.Duration;
import java.util.Map;
import java.util.stream.IntStream;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.profile.GCProfiler;
import org.openjdk.jmh.results.RunResult;
import org.openjdk.jmh.runner.Runner;
import org.openjdk.jmh.runner.RunnerException;
import org.openjdk.jmh.runner.options.OptionsBuilder;
import org.openjdk.jmh.runner.options.TimeValue;
import org.openjdk.jmh.runner.options.VerboseMode;
import org.springframework.context.ApplicationContext;

/** Hits under JMH. Each thread goes round the same 1,024 keys. */
@State(Scope.Thread)
public class Calls {
    private static final String[] KEYS =
            IntStream.range(0, 1024).mapToObj(Integer::toString).toArray(String[]::new);

    private static ApplicationContext shop;

    private final Catalog catalog = shop.getBean(Catalog.class);
    private final Providers.TypedRead typed =
            shop.getBeanProvider(Providers.TypedRead.class).getIfAvailable();
    private int turn = System.identityHashCode(this);

    @Benchmark
    public Object immutable() {
        return catalog.item(nextKey());
    }

    @Benchmark
    public Object mutable() {
        return catalog.basket(nextKey());
    }

    @Benchmark
    public Object typed() {
        return typed.get(nextKey());
    }

    private String nextKey() {
        return KEYS[turn++ & (KEYS.length - 1)];
    }

    /** JMH does not fork: this JVM has one cache to itself, and stays warm while the others take their turns. */
    static Map<String, Double> measure(ApplicationContext context, String method, int threads, Duration length)
            throws RunnerException {
        shop = context;
        Calls calls = new Calls();
        Runnable read =
                switch (method) {
                    case "immutable" -> calls::immutable;
                    case "mutable" -> calls::mutable;
                    default -> calls::typed;
                };
        IntStream.range(0, KEYS.length).forEach(key -> read.run());
        Catalog.QUERIES.reset();
        RunResult result = new Runner(new OptionsBuilder()
                        .include("Calls." + method + "$")
                        .forks(0)
                        .threads(threads)
                        .warmupIterations(0)
                        .measurementIterations(1)
                        .measurementTime(TimeValue.milliseconds(length.toMillis()))
                        .addProfiler(GCProfiler.class)
                        .shouldFailOnError(true)
                        .verbosity(VerboseMode.SILENT)
                        .build())
                .runSingle();
        checkState(Catalog.QUERIES.sum() < 10, "%s of the calls were not hits", Catalog.QUERIES);
        return Map.of(
                "rate", result.getPrimaryResult().getScore(),
                "bytes", result.getSecondaryResults().get("gc.alloc.rate.norm").getScore());
    }
}
