package corral.benchmark.part;

import corral.benchmark.report.Progress;
import corral.benchmark.report.Table;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

/** Pages of 50 keys, and whether the eviction of a tag costs the same however many entries have it. */
final class BatchesAndTags {
    private static final String CORRAL = "corral";

    /** @param target the least that Corral's rate over the peer's should be */
    private record Work(String name, String where, boolean annotated, String peer, double target) {}

    private static final List<Work> WORKS = List.of(
            new Work("Cold, annotation", "nowhere", true, "redis", 10),
            new Work("Only in Redis, typed API", "redis", false, "jetcache", 1),
            new Work("In memory, typed API", "memory", false, "jetcache", 2),
            new Work("In memory, annotation", "memory", true, "jetcache", 2));

    private BatchesAndTags() {}

    static void run(Bench bench) {
        try (Shops shops = new Shops(bench, List.of(CORRAL, "redis", "jetcache"))) {
            pages(bench, shops);
            tags(bench, shops);
        }
        bench.servers().redis().flush();
    }

    private static void pages(Bench bench, Shops shops) {
        List<Turns.Entrant> entrants = new ArrayList<>();
        for (Work work : WORKS) {
            for (String cache : List.of(CORRAL, work.peer())) {
                entrants.add(new Turns.Entrant(
                        work.name() + ": " + cache,
                        shops.fleet(cache),
                        turn -> shops.ask(
                                cache,
                                "/pages?where=%s&annotated=%s&length=%s"
                                        .formatted(work.where(), work.annotated(), turn))));
            }
        }
        Turns turns =
                new Turns(bench, entrants, bench.form().turn(), bench.form().compile());
        Table table = bench.report()
                .table(
                        "Pages of 50 keys, from one thread",
                        "Work",
                        "Cache",
                        "Pages/s",
                        "Queries per page",
                        "Corral's rate over it")
                .note("A peer's annotation has no batches, so it is called for each key." + turns.caveat());
        for (Work work : WORKS) {
            String corral = work.name() + ": " + CORRAL;
            for (String cache : List.of(CORRAL, work.peer())) {
                String id = work.name() + ": " + cache;
                table.row(
                        work.name(),
                        cache,
                        turns.of(id, "rate"),
                        turns.of(id, "queries").median(),
                        turns.ratio(corral, id));
            }
            bench.report()
                    .atLeast(
                            work.name() + ", over " + work.peer(),
                            work.target(),
                            turns.ratio(corral, work.name() + ": " + work.peer()));
        }
    }

    private static void tags(Bench bench, Shops shops) {
        Table table = bench.report().table("The eviction of a tag", "Entries that have it", "Median µs");
        // These only warm the JVM up.
        IntStream.range(1, 9).forEach(entries -> shops.ask(CORRAL, "/tag?entries=" + entries));
        List<Double> micros = new ArrayList<>();
        for (int entries : List.of(10, bench.form().mostKeys())) {
            Progress.say("  a tag of %d entries".formatted(entries));
            micros.add(shops.ask(CORRAL, "/tag?entries=" + entries).get("evict"));
            table.row(entries, micros.get(micros.size() - 1));
        }
        bench.report().atMost("A tag's eviction, most entries over fewest", 1.25, micros.get(1) / micros.get(0));
    }
}
