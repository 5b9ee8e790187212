package corral.benchmark.soak;

import static com.google.common.base.Preconditions.checkState;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import com.google.common.util.concurrent.Futures;
import corral.CorralApplication;
import corral.benchmark.rig.Arena;
import corral.benchmark.rig.Fleet;
import corral.benchmark.rig.PricesDatabase;
import corral.benchmark.rig.Redis;
import corral.benchmark.rig.Servers;
import corral.support.Child;
import corral.support.Http;
import corral.support.ServiceProcess;
import corral.support.TcpProxy;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletionException;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.stream.IntStream;

/** Three instances of layered that reach their servers through proxies, and the ways to hurt them. */
final class Patient implements AutoCloseable {
    /** The windows are short, so that a fault of half a minute outlasts them all. */
    static final AgeLimits LIMITS = new AgeLimits(
            Duration.ofSeconds(2), 0.1, Duration.ofSeconds(4), Duration.ofSeconds(15), Duration.ofSeconds(5));

    static final List<String> REGIONS = PricesDatabase.stores(40);

    /** The only instance that is ever restarted. The others live through the soak, so that a leak can show. */
    static final int MORTAL = 2;

    private static final String HOTTEST = REGIONS.get(0);
    private static final Duration USUAL_QUERY = Duration.ofMillis(50);

    private final Redis redis;
    private final PricesDatabase database;
    private final TcpProxy toRedis;
    private final TcpProxy toPostgres;
    private final Fleet fleet;
    private final ScheduledExecutorService timer = Executors.newSingleThreadScheduledExecutor();
    private Future<?> writer;

    Patient(Servers servers) {
        redis = servers.redis();
        database = servers.createDatabase();
        database.addRegions(REGIONS, 24);
        database.answerAfter(USUAL_QUERY);
        toRedis = new TcpProxy(redis.server().host(), redis.server().port());
        toPostgres = new TcpProxy(database.address().host(), database.address().port());
        List<String> arguments =
                new ArrayList<>(database.address().through(toPostgres).arguments());
        arguments.addAll(List.of("--spring.data.redis.host=127.0.0.1", "--spring.data.redis.port=" + toRedis.port()));
        // Or a request could meet a connection just as it is closed for being idle, and count as dropped.
        arguments.add("--server.tomcat.keep-alive-timeout=-1");
        arguments.addAll(LIMITS.arguments());
        fleet = new Fleet(CorralApplication.class, 3, Arena.JVM, arguments).awaitReady();
        REGIONS.forEach(fleet::fill);
    }

    Fleet fleet() {
        return fleet;
    }

    void inflict(Fault fault) {
        switch (fault) {
            case REDIS_CUT -> toRedis.cut();
            case REDIS_FROZEN -> toRedis.freeze();
            case REDIS_SLOW -> toRedis.delay(Duration.ofMillis(200));
            case REDIS_FLUSHED -> redis.flush();
            case MESSAGES_LOST -> toRedis.loseMessages();
            case POSTGRES_CUT -> toPostgres.cut();
            case POSTGRES_FROZEN -> toPostgres.freeze();
            case QUERIES_FAIL -> database.fail();
            case QUERIES_SLOW -> database.answerAfter(Duration.ofSeconds(2));
            case QUERIES_HANG -> database.answerAfter(Duration.ofMinutes(1));
            case EACH_INVALIDATED -> REGIONS.forEach(region -> operate("DELETE", "/" + region));
            case ALL_INVALIDATED -> operate("DELETE", "");
            case ONE_REFRESHED -> operate("POST", "/" + HOTTEST);
            case ALL_REFRESHED -> operate("POST", "/*");
            case BUSY_WRITER ->
                writer = timer.scheduleAtFixedRate(() -> operate("DELETE", "/" + HOTTEST), 0, 100, MILLISECONDS);
            case INSTANCE_KILLED -> fleet.instance(MORTAL).kill();
            case INSTANCE_STOPPED -> fleet.instance(MORTAL).terminate();
        }
    }

    /** The answer is 503 if the round's other fault keeps the change from Redis. */
    private void operate(String method, String path) {
        Http.Reply reply = Http.send(method, fleet.instance(0).managementPort(), "/actuator/pricecache" + path, "")
                .join();
        checkState(reply.status() == 204 || reply.status() == 503, "%s %s got %s", method, path, reply);
    }

    /** Undoes every fault, and returns once all instances are running. */
    void heal(Set<Fault> faults) {
        if (faults.contains(Fault.BUSY_WRITER) && !writer.cancel(false)) {
            Futures.getUnchecked(writer); // Throws what stopped it early.
        }
        toRedis.heal();
        toPostgres.heal();
        database.answerAfter(USUAL_QUERY);
        if (!Collections.disjoint(faults, Fault.FATAL)) {
            fleet.instance(MORTAL).child().awaitExit();
        } else {
            checkAlive(MORTAL);
        }
        IntStream.range(0, MORTAL).forEach(this::checkAlive);
        fleet.revive();
    }

    /** Whether every instance has both servers back, and answers for every name without falling back on error. */
    boolean hasRecovered() {
        IntStream.rangeClosed(0, MORTAL).forEach(this::checkAlive);
        try {
            return fleet.instances().stream().allMatch(Patient::isWell);
        } catch (CompletionException noAnswer) {
            return false;
        }
    }

    private static boolean isWell(ServiceProcess instance) {
        return instance.health("degraded").equals("false")
                && instance.get("invented").status() == 404
                && REGIONS.stream()
                        .map(instance::get)
                        .allMatch(reply -> reply.status() == 200
                                && AgeLimits.Kind.of(reply.cacheStatus()) != AgeLimits.Kind.STALE_ON_ERROR);
    }

    Vitals vitals() {
        return new Vitals(
                IntStream.range(0, MORTAL).mapToLong(fleet::liveHeap).max().orElseThrow() / 1e6,
                IntStream.range(0, MORTAL)
                        .mapToDouble(index -> fleet.instance(index).metric("jvm_threads_live_threads"))
                        .max()
                        .orElseThrow(),
                (double) database.connections(),
                Double.parseDouble(redis.info("connected_clients")),
                Double.parseDouble(redis.info("used_memory")) / 1e6);
    }

    @Override
    public void close() {
        timer.shutdownNow();
        fleet.close();
        toRedis.close();
        toPostgres.close();
        database.close();
    }

    private void checkAlive(int index) {
        Child child = fleet.instance(index).child();
        if (!child.process().isAlive()) {
            throw new IllegalStateException("An instance died by itself:\n" + child.log());
        }
    }
}
