package corral.benchmark.shop;

import static com.google.common.base.Preconditions.checkState;

import java.time.Duration;
import java.time.LocalDate;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;
import org.openjdk.jmh.profile.GCProfiler;
import org.openjdk.jmh.results.RunResult;
import org.openjdk.jmh.runner.Runner;
import org.openjdk.jmh.runner.RunnerException;
import org.openjdk.jmh.runner.options.OptionsBuilder;
import org.openjdk.jmh.runner.options.TimeValue;
import org.openjdk.jmh.runner.options.VerboseMode;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.context.ApplicationContext;
import org.springframework.data.domain.PageRequest;
import org.springframework.data.domain.Pageable;
import org.springframework.data.domain.Sort;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.TransactionStatus;

/** Hits under JMH. Each thread goes round the same 1,024 keys. */
@State(Scope.Thread)
public class Calls {

    private static final int KEYS = 1024;

    private static IntFunction<Object> call;

    /** Null unless the calls are made in a transaction. */
    private static PlatformTransactionManager manager;

    private TransactionStatus transaction;
    private int turn = System.identityHashCode(this);

    @Setup
    public void begin() {
        transaction = manager == null ? null : manager.getTransaction(null);
    }

    @TearDown
    public void end() {
        if (transaction != null) {
            manager.commit(transaction);
        }
    }

    @Benchmark
    public Object hit() {
        return call.apply(turn++ & (KEYS - 1));
    }

    /** JMH does not fork: this JVM has one cache to itself, and stays warm while the others take their turns. */
    static Map<String, Double> measure(ApplicationContext shop, String shape, int threads, Duration length)
            throws RunnerException {
        call = shape.startsWith("typed ") ? typed(shop, shape.substring(6)) : annotated(shop, shape);
        manager = shape.equals("in a transaction") ? shop.getBean(PlatformTransactionManager.class) : null;
        IntStream.range(0, KEYS).mapToObj(call).forEach(Objects::requireNonNull);
        Catalog.QUERIES.reset();
        RunResult result = new Runner(new OptionsBuilder()
                        .include("Calls.hit$")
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

    private static IntFunction<Object> annotated(ApplicationContext shop, String shape) {
        Catalog catalog = shop.getBean(Catalog.class);
        Shapes shapes = shop.getBean(Shapes.class);
        return switch (shape) {
            case "one string", "in a transaction" -> over(Calls::text, catalog::item);
            case "expression and condition" -> id -> shapes.byExpression("eu", id);
            case "two arguments" -> id -> shapes.byArguments("eu", id);
            case "record key" -> id -> shapes.by(new Shapes.Sku("eu", id));
            case "bean key" ->
                id -> {
                    Shapes.Filter filter = new Shapes.Filter();
                    filter.id = id;
                    return shapes.by(filter);
                };
            case "date key" -> over(LocalDate::ofEpochDay, shapes::by);
            case "long key" -> id -> shapes.by(longKey(id));
            case "future" -> over(Calls::text, key -> shapes.future(key).join());
            case "Mono" -> over(Calls::text, key -> shapes.mono(key).block());
            default -> over(Calls::text, valueOf(shapes, shape));
        };
    }

    private static IntFunction<Object> typed(ApplicationContext shop, String shape) {
        Shapes uncached = (Shapes) AopProxyUtils.getSingletonTarget(shop.getBean(Shapes.class));
        var read = shop.getBean(Providers.Typed.class)
                .open(shape.replace(' ', '-'), valueOf(uncached, shape))
                .one();
        return switch (shape) {
            case "date key" -> over(LocalDate::ofEpochDay, date -> read.apply(date.toString()));
            case "long key" -> id -> read.apply(longKey(id));
            default -> over(Calls::text, read);
        };
    }

    private static Function<String, Object> valueOf(Shapes shapes, String shape) {
        Pageable page = PageRequest.of(3, 20, Sort.by("name"));
        return switch (shape) {
            case "ArrayList" -> shapes::list;
            case "unmodifiable list" -> shapes::unmodifiable;
            case "grouped map" -> shapes::grouped;
            case "Page" -> key -> shapes.page(key, page);
            case "JPA entity" -> shapes::entity;
            case "mutable 1 KB" -> shapes::basket;
            default -> shapes::by;
        };
    }

    private static String text(int id) {
        return Integer.toString(id);
    }

    /** A search's text of 600 characters, which is put together for each call. */
    private static String longKey(int id) {
        return "a long query ".repeat(46) + id;
    }

    private static <K> IntFunction<Object> over(IntFunction<K> keyOf, Function<K, Object> read) {
        List<K> keys = IntStream.range(0, KEYS).mapToObj(keyOf).toList();
        return id -> read.apply(keys.get(id));
    }
}
