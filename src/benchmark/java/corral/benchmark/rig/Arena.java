package corral.benchmark.rig;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import corral.lab.load.LoadGenerator;
import corral.lab.load.Response;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** Three instances of Corral, or of the peers, with their database and a load generator aimed at them. */
public final class Arena implements AutoCloseable {
    public static final Duration TTL = Duration.ofSeconds(2);
    public static final Duration DELAY = Duration.ofMillis(300);

    /** So small that its query takes the scripted delay and little more. */
    public static final String REGION = "eu";

    public static final String PATH = "/prices/" + REGION;

    /** The quick compiler is done in seconds. Three optimising ones would take the cores for minutes. */
    public static final List<String> JVM = List.of(
            "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Xms512m", "-Xmx512m", "-Xmn256m", "-XX:+AlwaysPreTouch");

    /** More than any contender's timers send Redis in a second, and less than a backlog does. */
    private static final int IDLE_COMMANDS = 400;

    /** One run as its clients and Postgres saw it. */
    public record Run(Recording recording, PricesDatabase.Queries queries, Duration length) {
        public double queriesPerTtl() {
            return (double) queries.started() * TTL.toMillis() / length.toMillis();
        }
    }

    private final Redis redis;
    private final PricesDatabase database;
    private final Fleet fleet;
    private LoadGenerator load;

    public Arena(Servers servers, Class<?> main) {
        redis = servers.redis();
        database = servers.createDatabase();
        database.addRegions(List.of(REGION), 12);
        fleet = new Fleet(
                main,
                3,
                JVM,
                servers.arguments(
                        database,
                        // Room for a whole herd, so that the strategy is measured and not the pool.
                        "--spring.datasource.hikari.maximum-pool-size=32",
                        "--spring.datasource.hikari.minimum-idle=32",
                        // Or the background strategy would go on refreshing the regions of earlier runs.
                        "--pricing.cache.idle-timeout=2s"));
        load = new LoadGenerator(fleet.awaitReady().uris());
    }

    public PricesDatabase database() {
        return database;
    }

    public Fleet fleet() {
        return fleet;
    }

    public LoadGenerator load() {
        return load;
    }

    /** Takes the contender through many quick expiries, so that its code is loaded and compiled. */
    public void warmUp(Contender contender, Duration length) throws InterruptedException {
        empty(contender.withTtl(Duration.ofMillis(200)), REGION, Duration.ofMillis(50));
        run(REGION, 1500, length);
    }

    /** Puts the contender in force with nothing cached, no query running and the counts at zero. */
    public void empty(Contender contender, String region, Duration delay) {
        reconnect();
        fleet.revive();
        fleet.set(contender.settings());
        database.drain();
        redis.flush();
        database.answerAfter(delay);
        fleet.invalidate(region);
        System.gc(); // Now, and not during the run.
        database.resetCounts();
    }

    /** Like {@link #empty}, but every instance then holds a fresh value. */
    public void fill(Contender contender, String region, Duration delay) {
        empty(contender, region, delay);
        fleet.collectGarbage();
        fleet.fill(region);
        database.resetCounts();
    }

    /** Open-loop load on one region. */
    public Run run(String region, int perSecond, Duration length) throws InterruptedException {
        String path = "/prices/" + region;
        Recording recording = new Recording();
        // Counted when the load stops, and not when its last request ends, which may be 10 s later.
        CompletableFuture<PricesDatabase.Queries> queries = CompletableFuture.supplyAsync(
                database::queries, CompletableFuture.delayedExecutor(length.toMillis(), MILLISECONDS));
        load.run(perSecond, length, () -> path, recording);
        Run run = new Run(recording, queries.join(), length);
        if (recording.figures().errors().containsKey(Response.NO_ANSWER)) {
            finishBacklog();
        }
        return run;
    }

    /** The instances still work on requests that the client gave up on, and the next run would get the blame. */
    private void finishBacklog() throws InterruptedException {
        reconnect(); // Some are still in the accept queue, until the idle connections make room.
        database.drain();
        long before;
        do {
            before = redisCommands();
            SECONDS.sleep(1);
        } while (redisCommands() - before > IDLE_COMMANDS);
    }

    /** Drops the connections that a herd has left, which may be thousands. */
    private void reconnect() {
        load.close();
        load = new LoadGenerator(fleet.uris());
    }

    private long redisCommands() {
        return Long.parseLong(redis.info("total_commands_processed"));
    }

    @Override
    public void close() {
        load.close();
        fleet.close();
        database.close();
    }
}
