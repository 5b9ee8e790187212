package corral.benchmark.part;

import static com.google.common.base.Preconditions.checkState;
import static corral.benchmark.part.Race.CORRAL;

import corral.CorralApplication;
import corral.benchmark.peer.PeerApplication;
import corral.benchmark.rig.Arena;
import corral.benchmark.rig.Command;
import corral.benchmark.rig.Contender;
import corral.benchmark.rig.Fleet;
import corral.benchmark.rig.PricesDatabase;
import corral.support.Http;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;

/** Throughput over HTTP, on one instance of each contender. */
final class OverHttp {

    private static final int KEYS = 20_000;
    private static final int KEYS_PER_TURN = 1_000_000;

    private interface Load {
        double perSecond(Fleet fleet, Duration turn);
    }

    private OverHttp() {}

    /** The pricing service against a handler that writes constant bytes, and against a plain service with the same query. */
    static void pricing(Bench bench) {
        bench.servers().redis().flush();
        try (PricesDatabase database = bench.servers().createDatabase()) {
            database.addRegions(List.of(Arena.REGION), 12);
            database.addRegions(PricesDatabase.stores(KEYS), 1);
            database.removeInstruments();
            List<String> arguments = bench.servers().arguments(database);
            try (Fleet corral = new Fleet(CorralApplication.class, 1, Fleet.OPTIMISING_JVM, arguments);
                    Fleet peer = new Fleet(PeerApplication.class, 1, Fleet.OPTIMISING_JVM, arguments)) {
                peer.awaitReady().set(Contender.named("floor").settings());
                corral.awaitReady().fill(Arena.REGION);
                Function<String, Fleet> fleets = cache -> cache.equals(CORRAL) ? corral : peer;
                Load hot = (fleet, turn) -> wrk(fleet, Arena.PATH, 0, 1, turn);
                race(bench, "One hot region", "empty-handler=0.9", fleets, hot);

                // Its entries have expired by its next turn.
                peer.set(Contender.named("plain").withTtl(Duration.ofMillis(1)).settings());
                race(bench, "First reads of small regions", "plain-service=0.5", fleets, (fleet, turn) -> {
                    var cleared = Http.send("DELETE", fleet.instance(0).managementPort(), "/actuator/pricecache", "");
                    checkState(cleared.join().status() == 204 || fleet.equals(peer), "The cache was not cleared");
                    double rate = wrk(fleet, "/prices/store-%d", 0, KEYS, Duration.ofSeconds(1));
                    checkState(rate < KEYS, "Some regions were read twice");
                    return rate;
                });
            }
        }
    }

    /** One controller and one {@code @Cacheable} method, on each cache. */
    static void shop(Bench bench) {
        try (Shops shops = new Shops(bench)) {
            Function<String, Fleet> filled = cache -> {
                shops.ask(cache, "/fill?keys=" + KEYS);
                return shops.fleet(cache);
            };
            Load cached = (fleet, turn) -> wrk(fleet, "/items/%d", 0, KEYS, turn);
            race(bench, "20,000 cached keys", "redis=2 jetcache redisson", filled, cached);
            for (String cache : List.of(CORRAL, "redis")) {
                double missing = shops.ask(cache, "/fill?keys=" + KEYS).get("queries");
                checkState(missing == 0, "%s did not hold %s of the keys", cache, missing);
            }
            AtomicLong read = new AtomicLong();
            Load fresh = (fleet, turn) -> wrk(fleet, "/items/%d", read.addAndGet(KEYS_PER_TURN), KEYS_PER_TURN, turn);
            race(bench, "First reads", "redis=1 jetcache redisson", shops::fleet, fresh);
        }
    }

    private static void race(Bench bench, String work, String peers, Function<String, Fleet> fleets, Load load) {
        Function<Fleet, Turns.Entrant> entrant =
                fleet -> new Turns.Entrant(fleet, turn -> Map.of("rate", load.perSecond(fleet, turn)));
        new Race(bench, "64 connections")
                .add(work + " over HTTP", peers, fleets.andThen(entrant))
                .run();
    }

    /** Asks as fast as the server answers, for these keys in turn. The path has {@code %d} for the key. */
    private static double wrk(Fleet fleet, String path, long firstKey, int keys, Duration length) {
        String script = "-s" + Path.of("src/benchmark/keys.lua").toAbsolutePath();
        String server = fleet.uris().get(0).toString();
        Command wrk = Command.run(
                "wrk", "-t1", "-c64", "-d" + length.toSeconds(), script, server, path, "" + firstKey, "" + keys);
        checkState(!wrk.output().contains("Non-2xx"), "Some requests failed: %s", wrk.output());
        return Double.parseDouble(wrk.find("Requests/sec: +([\\d.]+)"));
    }
}
