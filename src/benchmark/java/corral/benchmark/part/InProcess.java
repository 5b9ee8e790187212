package corral.benchmark.part;

import static corral.benchmark.part.Race.CORRAL;

import corral.benchmark.report.Progress;
import corral.benchmark.report.Table;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** The comparisons whose callers are threads in the cache's own process. Each peer is a profile of the shop's. */
final class InProcess {

    private InProcess() {}

    static void calls(Bench bench) {
        try (Shops shops = new Shops(bench)) {
            Race race = new Race(bench, "Hits within a process", "bytes");
            String plain = "caffeine=0.7 redis=100 jetcache=2 map redisson";
            race.add("one string, 2 threads", plain, shops.at("/calls?shape=one string&threads=2"));
            BiConsumer<String, String> add = (shapes, peers) -> Stream.of(shapes.split(", ", -1))
                    .forEach(shape -> race.add(shape, peers, shops.at("/calls?threads=1&shape=" + shape)));
            add.accept("one string", plain);
            add.accept("expression and condition", "map=2 jetcache redisson");
            add.accept("two arguments, record key, bean key", "map=1.5 jetcache redisson");
            add.accept("future, Mono", "map=1");
            add.accept("ArrayList", "map=0.5 jetcache redisson");
            add.accept("mutable 1 KB, in a transaction, JPA entity", "redis=30 map jetcache redisson");
            add.accept("typed one string", "jetcache=2 redisson");
            String further = "Page, grouped map, unmodifiable list, date key, long key";
            if (bench.form().equals(Form.FULL)) {
                add.accept(further, "map jetcache");
                add.accept("typed " + further.replace(", ", ", typed "), "jetcache");
            }
            race.run(bench.form().turn().dividedBy(3), bench.form().compile());
        }
    }

    static void firstReads(Bench bench) {
        try (Shops shops = new Shops(bench)) {
            Turns turns = new Race(bench, "32 clients, with counts per million calls", "queries", "refused")
                    .add("First reads", "redis=1 redisson=2 redis-immediate jetcache", shops.withCrowdAt("/first"))
                    .run();
            bench.report().atMost("First reads refused", 0, turns.of("First reads: corral", "refused"));
        }
    }

    /** The map is the floor: the same database work behind one map that all three instances share. */
    static void mix(Bench bench) {
        try (Shops shops = new Shops(bench)) {
            Turns turns = new Race(bench, "32 clients, with counts per million calls", "queries", "old", "oldHere")
                    .add("The mix", "jetcache=1.5 redis-immediate=3 map=0.8 redisson", shops.withCrowdAt("/mix"))
                    .run();
            bench.report().atMost("The mix, old answers", 0, turns.of("The mix: corral", "old"));
        }
    }

    static void batchesAndTags(Bench bench) {
        try (Shops shops = new Shops(bench)) {
            new Race(bench, "Pages of 50 keys", "queries")
                    .add("Cold", "redis=10 jetcache redisson", shops.at("/pages?where=nowhere&annotated=true"))
                    .add("In memory", "jetcache=2 redisson", shops.at("/pages?where=memory&annotated=true"))
                    .add("Typed, in Redis", "jetcache=1 redisson", shops.at("/pages?where=redis&annotated=false"))
                    .add("Typed, in memory", "jetcache=2 redisson", shops.at("/pages?where=memory&annotated=false"))
                    .run(bench.form().turn(), bench.form().compile());
            tags(bench, shops);
        }
        bench.servers().redis().flush();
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
