package corral.benchmark.part;

import corral.benchmark.report.Report;
import corral.benchmark.report.Table;
import java.util.ArrayList;
import java.util.List;

/** The comparisons whose callers are threads in the cache's own process. */
final class InProcess {
    private static final String CORRAL = "corral";

    private InProcess() {}

    /** One JMH benchmark of the shop's, on one cache. */
    private record Call(String cache, String method, int threads) {
        String work() {
            return switch (method) {
                case "mutable" -> "Annotation, mutable 1 KB";
                case "typed" -> "Typed API";
                default -> "Annotation, immutable, " + (threads == 1 ? "1 thread" : threads + " threads");
            };
        }

        String id() {
            return work() + ": " + cache;
        }
    }

    static void calls(Bench bench) {
        List<String> caches = List.of(CORRAL, "caffeine", "redis", "jetcache");
        List<Call> calls = new ArrayList<>();
        for (int threads : List.of(1, 2)) {
            caches.forEach(cache -> calls.add(new Call(cache, "immutable", threads)));
        }
        List.of(CORRAL, "redis").forEach(cache -> calls.add(new Call(cache, "mutable", 1)));
        List.of(CORRAL, "jetcache").forEach(cache -> calls.add(new Call(cache, "typed", 1)));
        Turns turns;
        try (Shops shops = new Shops(bench, caches)) {
            List<Turns.Entrant> entrants = calls.stream()
                    .map(call -> new Turns.Entrant(
                            call.id(),
                            shops.fleet(call.cache()),
                            turn -> shops.ask(
                                    call.cache(),
                                    "/calls?method=%s&threads=%d&length=%s"
                                            .formatted(call.method(), call.threads(), turn))))
                    .toList();
            turns = new Turns(
                    bench,
                    entrants,
                    bench.form().turn().dividedBy(3),
                    bench.form().compile());
        }
        Report report = bench.report();
        Table table = report.table(
                        "Hits within a process", "Work", "Cache", "Calls/s", "Bytes per call", "Corral's rate over it")
                .note("JMH, on 1,024 keys. Corral has its default settings, and its metrics are on." + turns.caveat());
        for (Call call : calls) {
            String corral = call.work() + ": " + CORRAL;
            table.row(
                    call.work(),
                    call.cache(),
                    turns.of(call.id(), "rate"),
                    turns.of(call.id(), "bytes").median(),
                    turns.ratio(corral, call.id()));
            switch (call.cache() + " " + call.method()) {
                case "caffeine immutable" -> target(report, turns, 0.7, corral, call.id());
                case "redis immutable" -> target(report, turns, 100, corral, call.id());
                case "redis mutable" -> target(report, turns, 30, corral, call.id());
                case "jetcache immutable", "jetcache typed" -> target(report, turns, 2, corral, call.id());
                default -> {}
            }
        }
    }

    static void firstReads(Bench bench) {
        List<String> caches = List.of(CORRAL, "redis", "redis-immediate", "redisson");
        Turns turns = takeTurns(bench, caches, "/first");
        Report report = bench.report();
        Table table = report.table(
                        "First reads of new keys: 32 clients",
                        "Cache",
                        "Reads/s",
                        "Queries per read",
                        "Refused",
                        "Corral's rate over it")
                .note("Each read is a @Cacheable method that reads one row by its primary key. Redisson has sync."
                        + " Corral has its default settings, and its metrics are on." + turns.caveat());
        for (String cache : caches) {
            table.row(
                    cache,
                    turns.of(cache, "rate"),
                    turns.of(cache, "queries"),
                    turns.of(cache, "refused"),
                    turns.ratio(CORRAL, cache));
        }
        String fastest = turns.fastest("redis", "redis-immediate");
        report.atLeast("First reads, over " + fastest, 0.8, turns.ratio(CORRAL, fastest));
        report.atLeast("First reads, over redisson", 2, turns.ratio(CORRAL, "redisson"));
        report.atMost("First reads refused", 0, turns.of(CORRAL, "refused"));
    }

    static void mix(Bench bench) {
        List<String> caches = bench.form().contenders(List.of(CORRAL, "jetcache", "redis-immediate"), "redisson");
        Turns turns = takeTurns(bench, caches, "/mix", "--corral.defaults.near-cache-size=128MB");
        Report report = bench.report();
        Table table = report.table(
                        "The mix: 100,000 Zipf keys, 1% of calls write and evict, 3 instances, 32 clients",
                        "Cache",
                        "Calls/s",
                        "Queries",
                        "Old answers",
                        "Old on the evicting instance",
                        "Corral's rate over it")
                .note("Counts are per million calls. An old answer predates a write whose eviction had returned before"
                        + " the read began. Redisson has sync. Corral has its metrics on and its default settings, apart"
                        + " from a near cache of 128 MB, which like JetCache's has room for every key."
                        + turns.caveat());
        for (String cache : caches) {
            table.row(
                    cache,
                    turns.of(cache, "rate"),
                    turns.of(cache, "queries"),
                    turns.of(cache, "old"),
                    turns.of(cache, "oldWhereEvicted"),
                    turns.ratio(CORRAL, cache));
        }
        List<String> peers = caches.subList(1, caches.size());
        String fastest = turns.fastest(peers.toArray(String[]::new));
        report.atLeast("The mix, over " + fastest, 2, turns.ratio(CORRAL, fastest));
        report.atLeast("The mix, over Spring's Redis cache", 3, turns.ratio(CORRAL, "redis-immediate"));
        report.atMost("The mix, old answers", 0, turns.of(CORRAL, "old"));
    }

    private static Turns takeTurns(Bench bench, List<String> caches, String path, String... settings) {
        try (Shops shops = new Shops(bench, caches, settings)) {
            return new Turns(
                    bench,
                    shops.allAt(path),
                    bench.form().turn(),
                    bench.form().compile().multipliedBy(3));
        }
    }

    private static void target(Report report, Turns turns, double least, String corral, String peer) {
        report.atLeast(peer.replace(": ", ", over "), least, turns.ratio(corral, peer));
    }
}
