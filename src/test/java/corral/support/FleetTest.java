package corral.support;

import static org.assertj.core.api.Assertions.assertThat;

import corral.cache.Cache;
import corral.postgres.RowSource;
import corral.support.Http.Reply;
import io.lettuce.core.SetArgs;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;

/**
 * Three instances with default settings on one real Postgres and one real Redis. Starting them takes seconds, so
 * all tests share them, and each begins with everything healed and a region that nobody has read.
 */
public abstract class FleetTest {

    /** Whatever the jitter, a value of the default 60 s is stale by now, and within its 30 s window. */
    protected static final Duration UNTIL_STALE = Duration.ofSeconds(70);

    /** Past stale-while-revalidate, and within stale-if-error. */
    protected static final Duration UNTIL_TOO_STALE = Duration.ofMinutes(2);

    protected static final Catalog catalog = new Catalog();
    protected static final RedisServer redisServer = RedisServer.start();
    protected static final RedisAdmin redis = new RedisAdmin(redisServer);

    // Their clocks are minutes apart in every test.
    protected static final Member a = newMember(Duration.ZERO).start();
    protected static final Member b = newMember(Duration.ofMinutes(7)).start();
    protected static final Member c = newMember(Duration.ofMinutes(-11)).start();
    protected static final List<Member> fleet = List.of(a, b, c);

    protected String region;

    @BeforeEach
    void startAfresh() {
        fleet.forEach(member -> member.scheduler().stopSweeping());
        redis.commands().flushall();
        // Long enough for every earlier test's regions to be idle, and every backoff over.
        fleet.forEach(member -> member.scheduler().advance(Duration.ofHours(1)));
        set("{\"strategy\":\"layered\",\"ttl\":\"60s\",\"jitter\":0.1,\"guard\":true}");
        region = catalog.newRegion();
        for (Member member : fleet) {
            Eventually.until(() -> isWell(member));
        }
        Eventually.until(() -> {
            fleet.forEach(member -> member.scheduler().sweepOnce());
            return redis.subscribers() == fleet.size();
        });
        settle();
        redis.forgetTheFlush();
        for (Member member : fleet) {
            member.scheduler().sweepOnce();
            Engines.forgetCacheWideChanges(member.instance().context().getBean(Cache.class));
            member.scheduler().reset();
        }
        catalog.resetCount();
    }

    @AfterEach
    void heal() {
        catalog.failQueries(false);
        catalog.openGate();
        redis.acceptWrites();
        for (Member member : fleet) {
            member.redis().heal();
            member.postgres().heal();
            member.scheduler().reset();
        }
        set("{\"strategy\":\"layered\"}");
        settle();
    }

    protected static Member newMember(Duration clock) {
        return Member.of(catalog.database(), redisServer, clock);
    }

    /** A fourth instance, as a process that can be signalled. Its clock is real. */
    protected static ServiceProcess newProcess(String... settings) {
        return newProcess(List.of(), settings);
    }

    protected static ServiceProcess newProcess(List<String> launcher, String... settings) {
        List<String> arguments = new ArrayList<>(catalog.database().arguments());
        arguments.addAll(redisServer.arguments());
        arguments.add("--pricing.cache.regions=" + catalog.newRegion());
        arguments.addAll(List.of(settings));
        ServiceProcess process = ServiceProcess.startUnder(launcher, arguments).awaitReady();
        catalog.resetCount();
        return process;
    }

    protected static String entryKey(String region) {
        return "corral:{" + region + "}:v1:" + source();
    }

    protected static String leaseKey(String region) {
        return "corral:{" + region + "}:lease:" + source();
    }

    /** Holds the region's lease, as another instance would. */
    protected static void holdLease(String region, String token, Duration ttl) {
        redis.commands().set(leaseKey(region), token, SetArgs.Builder.px(ttl));
    }

    private static String source() {
        return a.instance().context().getBean(RowSource.class).get();
    }

    protected static void set(String json) {
        fleet.forEach(member -> assertThat(member.set(json).status()).isEqualTo(200));
    }

    protected static void use(String strategy) {
        set("{\"strategy\":\"" + strategy + "\"}");
    }

    /** Waits until no instance has work in the background. */
    protected static void settle() {
        Eventually.until(
                () -> fleet.stream().allMatch(member -> member.scheduler().isIdle()));
    }

    /** Lets this much time pass, for the instances and for what Redis holds. */
    protected static void pass(Duration time) {
        redis.age(time);
        fleet.forEach(member -> member.scheduler().advance(time));
    }

    /** Reads the region on every instance, then starts counting queries and waiters from zero. */
    protected void warm() {
        fleet.forEach(member -> assertThat(member.get(region).status()).isEqualTo(200));
        settle();
        fleet.forEach(member -> member.scheduler().forgetWaiters());
        catalog.resetCount();
    }

    /** Closes the gate, asks this instance for the region, and returns once its query is held there. */
    protected CompletableFuture<Reply> startQuery(Service instance) {
        catalog.closeGate();
        CompletableFuture<Reply> request = instance.getLater(region);
        catalog.awaitQueries(1);
        return request;
    }

    /** Sends this many requests for the region at once, spread over these instances. */
    protected List<CompletableFuture<Reply>> send(int count, List<? extends Service> instances) {
        return IntStream.range(0, count)
                .mapToObj(i -> instances.get(i % instances.size()).getLater(region))
                .toList();
    }

    protected static List<Reply> replies(List<CompletableFuture<Reply>> requests) {
        return requests.stream().map(CompletableFuture::join).toList();
    }

    protected static int waitingRequests() {
        return fleet.stream()
                .mapToInt(member -> member.scheduler().waitingRequests())
                .sum();
    }

    protected static void awaitWaiters(int count) {
        Eventually.until(FleetTest::waitingRequests, waiting -> waiting >= count);
    }

    protected void awaitPrice(int price) {
        for (Member member : fleet) {
            Eventually.until(() -> member.get(region), reply -> reply.price() == price);
        }
    }

    /** A query that succeeds and is stored closes both breakers and clears their memory of failures. */
    private boolean isWell(Member member) {
        String other = catalog.newRegion();
        member.scheduler().advance(Duration.ofSeconds(10));
        member.scheduler().sweepOnce();
        return member.get(other).status() == 200
                && redis.entry(other) != null
                && member.health("degraded").equals("false");
    }
}
