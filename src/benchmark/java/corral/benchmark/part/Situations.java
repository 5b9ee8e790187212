package corral.benchmark.part;

import static com.google.common.base.Preconditions.checkState;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import corral.benchmark.rig.Arena;
import corral.benchmark.rig.Contender;
import corral.benchmark.rig.Redis;
import corral.benchmark.rig.Wait;
import corral.lab.load.Figures;
import corral.lab.load.LoadGenerator;
import corral.lab.load.Tally;
import corral.support.Http.Reply;
import corral.support.ServiceProcess;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;

/** One contender's way through expiry and the faults. Each situation starts from an emptied cache. */
final class Situations {
    static final String HOLDER = "Killed holder: worst wait ms";

    private static final int BURST = 64;
    private static final int FAULT_RATE = 100;
    private static final int UNKNOWN_RATE = 200;

    /** A fault that must land within one query is tried again if it comes too late. */
    private static final int ATTEMPTS = 3;

    /** The peers do not say whether a request waited, so the clock has to. */
    private static final Duration SLOW = Duration.ofMillis(50);

    private final Form form;
    private final Redis redis;
    private final Arena arena;
    private final Contender contender;
    private final Map<String, Object> figures = new LinkedHashMap<>();

    Situations(Bench bench, Arena arena, Contender contender) {
        this.form = bench.form();
        this.redis = bench.servers().redis();
        this.arena = arena;
        this.contender = contender;
    }

    /** The figures by name. Those that leave a breaker open or a process dead come last. */
    Map<String, Object> runAll() throws InterruptedException {
        expiry();
        coldKey();
        race("one other instance", arena.fleet().instances().subList(1, 2));
        race("every instance", arena.fleet().instances());
        unknownRegions();
        frozenRedis();
        killedHolder();
        failingPostgres();
        return figures;
    }

    private void expiry() throws InterruptedException {
        arena.fill(contender, Arena.REGION, Arena.DELAY);
        Arena.Run run = arena.run(Arena.REGION, 300, form.window());
        figures.put("Expiry: p99 ms", run.recording().figures().p99());
        figures.put("Expiry: slow or failed %", slowOrFailed(run));
        figures.put("Expiry: queries per TTL", run.queriesPerTtl());
        figures.put("Expiry: max age ms", run.recording().figures().maxAge());
    }

    private void coldKey() throws InterruptedException {
        arena.empty(contender, Arena.REGION, Arena.DELAY);
        Figures burst = burst(arena.load());
        figures.put("Cold key: queries", arena.database().queries().started());
        figures.put("Cold key: worst wait ms", worstWait(burst));
    }

    /** The prices change, and are invalidated, while the first instance's query is reading the old ones. */
    private void race(String told, List<ServiceProcess> instances) throws InterruptedException {
        for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
            arena.empty(contender, Arena.REGION, Arena.DELAY);
            CompletableFuture<Reply> inFlight = startQuery();
            arena.database().raisePrices(Arena.REGION);
            if (arena.database().runningFor().isEmpty()) {
                continue;
            }
            instances.forEach(
                    instance -> checkState(instance.invalidate(Arena.REGION).status() == 204, "DELETE failed"));
            int oldPrice = inFlight.join().price();
            MILLISECONDS.sleep(500);
            List<CompletableFuture<Reply>> replies = arena.fleet().instances().stream()
                    .map(instance -> instance.getLater(Arena.REGION))
                    .toList();
            figures.put(
                    "Race, DELETE to " + told + ": instances left with the old price",
                    replies.stream()
                            .filter(reply -> reply.join().price() == oldPrice)
                            .count());
            return;
        }
        throw new IllegalStateException("The query always ended before the DELETE. Is the machine busy?");
    }

    private void unknownRegions() throws InterruptedException {
        arena.empty(contender, Arena.REGION, Duration.ZERO);
        Tally tally = new Tally();
        arena.load().run(UNKNOWN_RATE, form.fault().dividedBy(3), () -> "/prices/" + UUID.randomUUID(), tally);
        figures.put("Unknown regions: answered 404", tally.total().errors().getOrDefault(404, 0L));
        figures.put("Unknown regions: statements", arena.database().statements());
    }

    private void frozenRedis() throws InterruptedException {
        arena.fill(contender, Arena.REGION, Arena.DELAY);
        // Longer than the load, so that the last requests do not see it thaw.
        redis.freeze(form.fault().plusSeconds(1));
        Arena.Run run = arena.run(Arena.REGION, FAULT_RATE, form.fault());
        figures.put("Frozen Redis: p99 ms", run.recording().figures().p99());
        figures.put("Frozen Redis: failed %", failed(run));
        figures.put("Frozen Redis: queries per TTL", run.queriesPerTtl());
        figures.put("Frozen Redis: max age ms", run.recording().figures().maxAge());
    }

    /** The first instance gets SIGKILL in the middle of its query on a cold key, and the others get a burst. */
    private void killedHolder() throws InterruptedException {
        for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
            arena.empty(contender, Arena.REGION, Arena.DELAY);
            try (LoadGenerator survivors =
                    new LoadGenerator(arena.fleet().uris().subList(1, 3))) {
                CompletableFuture<Reply> doomed = startQuery();
                arena.fleet().instance(0).kill();
                Figures burst = burst(survivors);
                if (doomed.handle((reply, failure) -> failure != null).join()) {
                    figures.put(HOLDER, worstWait(burst));
                    figures.put(
                            "Killed holder: further queries",
                            arena.database().queries().started() - 1);
                    return;
                }
            }
        }
        throw new IllegalStateException("The holder always answered before it was killed. Is the machine busy?");
    }

    private void failingPostgres() throws InterruptedException {
        arena.fill(contender, Arena.REGION, Arena.DELAY);
        arena.database().fail();
        Arena.Run run = arena.run(Arena.REGION, FAULT_RATE, form.fault());
        figures.put("Failing Postgres: failed %", failed(run));
        figures.put("Failing Postgres: attempts", run.queries().started());
    }

    /** Asks the first instance, and returns once Postgres is running its query. */
    private CompletableFuture<Reply> startQuery() {
        CompletableFuture<Reply> reply = arena.fleet().instance(0).getLater(Arena.REGION);
        Wait.briefly().until(arena.database()::runningFor, Optional::isPresent);
        return reply;
    }

    private static Figures burst(LoadGenerator load) throws InterruptedException {
        Tally tally = new Tally();
        load.run(BURST * 1000, Duration.ofMillis(1), () -> Arena.PATH, tally);
        return tally.total();
    }

    private static Object worstWait(Figures burst) {
        return burst.errorCount() == 0 ? burst.max() : burst.errorCount() + " failed";
    }

    private static double failed(Arena.Run run) {
        return run.recording().percentThat(response -> !response.ok());
    }

    private static double slowOrFailed(Arena.Run run) {
        return run.recording()
                .percentThat(response -> !response.ok() || response.latency().compareTo(SLOW) > 0);
    }
}
