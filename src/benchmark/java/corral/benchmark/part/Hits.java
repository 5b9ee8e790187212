package corral.benchmark.part;

import com.google.common.base.Stopwatch;
import com.google.common.collect.ArrayListMultimap;
import com.google.common.collect.ListMultimap;
import corral.CorralApplication;
import corral.benchmark.peer.PeerApplication;
import corral.benchmark.report.Progress;
import corral.benchmark.report.Report;
import corral.benchmark.report.Spread;
import corral.benchmark.report.Table;
import corral.benchmark.rig.Arena;
import corral.benchmark.rig.Contender;
import corral.benchmark.rig.Fleet;
import corral.benchmark.rig.PricesDatabase;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

/** Hit throughput. Each contender has a JVM of its own with the optimising compiler, and they take turns. */
final class Hits {
    private static final List<String> CONTENDERS =
            List.of("floor", "layered", "caffeine", "jetcache", "jetcache-objects", "cacheable");
    private static final List<String> JVM = List.of("-XX:+UseSerialGC", "-Xms512m", "-Xmx512m", "-XX:+AlwaysPreTouch");
    private static final int CONNECTIONS = 64;
    private static final Duration TURN = Duration.ofSeconds(1);
    private static final Duration WARM_UP_TURN = Duration.ofSeconds(2);
    private static final Duration LONGEST_WARM_UP = Duration.ofMinutes(1);

    private Hits() {}

    static void run(Bench bench) throws InterruptedException {
        bench.stopCorral();
        bench.servers().redis().flush();
        HitClient client = HitClient.cheapest();
        Map<String, Fleet> fleets = new LinkedHashMap<>();
        try (PricesDatabase database = bench.servers().createDatabase()) {
            database.addRegions(List.of(Arena.REGION), 12);
            for (String name : CONTENDERS) {
                Class<?> main = name.equals("layered") ? CorralApplication.class : PeerApplication.class;
                fleets.put(name, new Fleet(main, 1, JVM, bench.servers().arguments(database)));
            }
            fleets.values().forEach(Fleet::awaitReady);
            for (String name : CONTENDERS) {
                warmUp(name, fleets.get(name), client);
            }
            report(
                    bench.report(),
                    client,
                    takeTurns(fleets, client, bench.form().rounds() * 10));
        } finally {
            fleets.values().forEach(Fleet::close);
        }
    }

    /** Goes on until the compiler is all but idle. A fixed time would flatter the contenders with the least code. */
    private static void warmUp(String name, Fleet fleet, HitClient client) throws InterruptedException {
        fleet.set(Contender.named(name).withTtl(Duration.ofMinutes(1)).guarded().settings());
        fleet.fill(Arena.REGION);
        // Few connections at first, which leaves the compiler more of the cores.
        for (int connections : List.of(2, CONNECTIONS)) {
            Stopwatch clock = Stopwatch.createStarted();
            boolean compiling;
            do {
                Duration before = compileTime(fleet);
                client.perSecond(fleet.uris().get(0), connections, WARM_UP_TURN);
                compiling = compileTime(fleet).minus(before).compareTo(WARM_UP_TURN.dividedBy(10)) > 0;
            } while (compiling && clock.elapsed().compareTo(LONGEST_WARM_UP) < 0);
            Progress.say("  %s is %s after %d s on %d connections"
                    .formatted(
                            name,
                            compiling ? "still compiling" : "warm",
                            clock.elapsed().toSeconds(),
                            connections));
        }
    }

    private static Duration compileTime(Fleet fleet) {
        return Duration.ofMillis((long) fleet.instance(0).metric("jvm_compilation_time_ms_total"));
    }

    private static ListMultimap<String, Double> takeTurns(Map<String, Fleet> fleets, HitClient client, int rounds)
            throws InterruptedException {
        ListMultimap<String, Double> rates = ArrayListMultimap.create();
        List<String> order = new ArrayList<>(CONTENDERS);
        for (int round = 1; round <= rounds; round++) {
            Progress.say("  round %d of %d".formatted(round, rounds));
            for (String name : order) {
                rates.put(name, client.perSecond(fleets.get(name).uris().get(0), CONNECTIONS, TURN));
            }
            Collections.reverse(order);
        }
        return rates;
    }

    private static void report(Report report, HitClient client, ListMultimap<String, Double> rates) {
        Table table = report.table(
                "Hits: one instance, %d connections from %s".formatted(CONNECTIONS, client),
                "Contender",
                "Requests/s",
                "layered over it");
        Function<String, Spread> layeredOver = name -> Spread.ofRatios(rates.get("layered"), rates.get(name));
        CONTENDERS.forEach(name -> table.row(name, Spread.of(rates.get(name)), layeredOver.apply(name)));
        report.atLeast("Hit throughput over the floor's", 0.9, layeredOver.apply("floor"));
        report.atLeast("Hit throughput over JetCache's", 1.25, layeredOver.apply("jetcache"));
        report.atLeast("Hit throughput over @Cacheable's", 3.5, layeredOver.apply("cacheable"));
    }
}
