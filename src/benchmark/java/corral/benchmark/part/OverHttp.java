package corral.benchmark.part;

import static com.google.common.base.Preconditions.checkState;

import corral.CorralApplication;
import corral.benchmark.peer.PeerApplication;
import corral.benchmark.report.Table;
import corral.benchmark.rig.Arena;
import corral.benchmark.rig.Contender;
import corral.benchmark.rig.Fleet;
import corral.benchmark.rig.PricesDatabase;
import java.time.Duration;
import java.util.List;
import java.util.Map;

/** Hit throughput over HTTP, on one instance of each contender. */
final class OverHttp {
    private static final int KEYS = 20_000;
    private static final HitClient CLIENT = HitClient.cheapest();

    private OverHttp() {}

    /** The pricing service against a handler that writes constant bytes. */
    static void hotKey(Bench bench) {
        bench.servers().redis().flush();
        try (PricesDatabase database = bench.servers().createDatabase()) {
            database.addRegions(List.of(Arena.REGION), 12);
            List<String> arguments = bench.servers().arguments(database);
            try (Fleet corral = new Fleet(CorralApplication.class, 1, Fleet.OPTIMISING_JVM, arguments);
                    Fleet empty = new Fleet(PeerApplication.class, 1, Fleet.OPTIMISING_JVM, arguments)) {
                empty.awaitReady().set(Contender.named("floor").settings());
                corral.awaitReady().fill(Arena.REGION);
                compare(
                        bench,
                        "One hot key over HTTP",
                        "The pricing service has its default settings.",
                        0.9,
                        entrant("corral", corral, Arena.PATH, 1),
                        entrant("empty handler", empty, Arena.PATH, 1));
            }
        }
    }

    /** One controller and one {@code @Cacheable} method, on Corral and on Spring's Redis cache. */
    static void manyKeys(Bench bench) {
        List<String> caches = List.of("corral", "redis");
        try (Shops shops = new Shops(bench, caches)) {
            caches.forEach(cache -> shops.ask(cache, "/fill?keys=" + KEYS));
            compare(
                    bench,
                    "20,000 cached keys over HTTP",
                    "Both serve the same @Cacheable method. Corral has its default settings, and its metrics are on.",
                    2,
                    entrant("corral", shops.fleet("corral"), "/items/%d", KEYS),
                    entrant("redis", shops.fleet("redis"), "/items/%d", KEYS));
            for (String cache : caches) {
                double missing = shops.ask(cache, "/fill?keys=" + KEYS).get("queries");
                checkState(missing == 0, "%s did not hold %s of the keys", cache, missing);
            }
        }
    }

    private static Turns.Entrant entrant(String name, Fleet fleet, String path, int keys) {
        return new Turns.Entrant(
                name,
                fleet,
                turn -> Map.of("rate", CLIENT.perSecond(fleet.uris().get(0), path, keys, turn)));
    }

    private static void compare(
            Bench bench, String title, String note, double target, Turns.Entrant corral, Turns.Entrant other) {
        // Tomcat and Spring MVC give the compiler far more to do than a cache does.
        Duration warmUp = bench.form().compile().multipliedBy(3);
        Turns turns = new Turns(bench, List.of(corral, other), bench.form().turn(), warmUp);
        Table table = bench.report()
                .table(title, "Contender", "Requests/s", "Corral's rate over it")
                .note("%d connections from %s. %s%s".formatted(HitClient.CONNECTIONS, CLIENT, note, turns.caveat()));
        for (String name : List.of(corral.name(), other.name())) {
            table.row(name, turns.of(name, "rate"), turns.ratio(corral.name(), name));
        }
        bench.report().atLeast(title + ", over " + other.name(), target, turns.ratio(corral.name(), other.name()));
    }
}
