package corral.benchmark.freshness;

import static com.google.common.util.concurrent.Uninterruptibles.sleepUninterruptibly;

import com.google.common.base.Stopwatch;
import corral.benchmark.rig.Command;
import corral.benchmark.rig.Fleet;
import corral.benchmark.rig.PricesDatabase;
import corral.benchmark.rig.Servers;
import corral.benchmark.rig.Wait;
import corral.support.Child;
import corral.support.Ports;
import corral.support.RedisAdmin;
import corral.support.RedisServer;
import corral.support.ServiceProcess;
import corral.support.TcpProxy;
import io.lettuce.core.AclSetuserArgs;
import io.lettuce.core.api.sync.RedisCommands;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.IntStream;
import org.springframework.util.FileSystemUtils;

/** Three {@link Clerk} processes, each with a proxy on its way to a Redis that is theirs alone. */
final class Office implements AutoCloseable {
    /** How long after a link is back its instance may still be reconnecting. */
    private static final Duration RECONNECTING = Duration.ofSeconds(3);

    private final Path folder = Child.scratchFolder();
    final Scoreboard board = new Scoreboard(folder.resolve("scoreboard"));
    private final PricesDatabase database;
    private final List<TcpProxy> links = new ArrayList<>();
    private final List<Fleet> clerks = new ArrayList<>();
    private RedisServer redis = newRedis();
    private RedisAdmin admin = new RedisAdmin(redis);

    Office(Servers servers) {
        database = servers.createDatabase();
        database.addItems(Scoreboard.KEYS);
        for (int instance = 0; instance < Scoreboard.INSTANCES; instance++) {
            TcpProxy link = new TcpProxy(redis.host(), redis.port());
            List<String> arguments = new ArrayList<>(database.address().arguments());
            arguments.addAll(List.of(
                    "--spring.config.name=shop",
                    "--spring.profiles.active=corral",
                    "--spring.data.redis.host=127.0.0.1",
                    "--spring.data.redis.port=" + link.port(),
                    "--scoreboard=" + folder.resolve("scoreboard"),
                    "--instance=" + instance));
            links.add(link);
            clerks.add(new Fleet(Clerk.class, 1, ServiceProcess.QUICK_START, arguments));
        }
        clerks.forEach(Fleet::awaitReady);
    }

    /** Returns once the trouble is over, and every instance is running again. */
    void endure(Trouble trouble, int victim, Duration lasts) {
        List<Integer> withoutRedis =
                switch (trouble.reach) {
                    case KEPT -> List.of();
                    case LOST_BY_ONE -> List.of(victim);
                    case LOST_BY_ALL -> IntStream.range(0, links.size()).boxed().toList();
                };
        withoutRedis.forEach(instance -> board.withoutRedisUntil(instance, Long.MAX_VALUE));
        inflict(trouble, victim, lasts);
        links.forEach(TcpProxy::heal);
        if (!withoutRedis.isEmpty()) {
            sleepUninterruptibly(RECONNECTING);
        }
        IntStream.range(0, links.size()).forEach(instance -> board.withoutRedisUntil(instance, 0));
        clerks.forEach(Fleet::revive);
    }

    /** What the running instances have logged about their answers and calls. */
    List<String> complaints() {
        return clerks.stream()
                .flatMap(clerk -> clerk.instance(0).child().log().lines())
                .filter(line -> line.contains("ERROR") && line.contains("Clerk"))
                .limit(20)
                .toList();
    }

    @Override
    public void close() {
        clerks.forEach(Fleet::close);
        links.forEach(TcpProxy::close);
        admin.close();
        redis.close();
        database.close();
        FileSystemUtils.deleteRecursively(folder.toFile());
    }

    private void inflict(Trouble trouble, int victim, Duration lasts) {
        ServiceProcess clerk = clerks.get(victim).instance(0);
        String pid = Long.toString(clerk.child().process().pid());
        TcpProxy link = links.get(victim);
        RedisCommands<String, String> commands = admin.commands();
        switch (trouble) {
            case NONE -> sleepUninterruptibly(lasts);
            case PAUSED ->
                repeat(lasts, () -> {
                    Command.run("kill", "-STOP", pid);
                    sleepUninterruptibly(
                            Duration.ofMillis(ThreadLocalRandom.current().nextInt(100, 2000)));
                    Command.run("kill", "-CONT", pid);
                });
            case KILLED -> clerk.kill();
            case STOPPED -> {
                clerk.terminate();
                clerk.child().awaitExit();
            }
            case SLOW -> during(lasts, () -> link.delay(Duration.ofMillis(100)));
            case MESSAGES_LOST -> during(lasts, link::loseMessages);
            case CUT_OFF -> during(lasts, link::cut);
            case FROZEN_LINK -> during(lasts, link::freeze);
            case CHANNELS_REFUSED -> {
                during(lasts, () -> commands.aclSetuser("default", AclSetuserArgs.Builder.resetChannels()));
                commands.aclSetuser("default", AclSetuserArgs.Builder.allChannels());
            }
            case REDIS_FLUSHED -> repeat(lasts, commands::flushall);
            case REDIS_FULL -> {
                during(lasts, admin::fill);
                admin.acceptWrites();
            }
            case REDIS_EVICTING ->
                repeat(
                        lasts,
                        () -> commands.keys("*").stream()
                                .filter(key -> ThreadLocalRandom.current().nextInt(5) == 0)
                                .forEach(commands::del));
            case REDIS_RESTARTED -> {
                during(lasts, redis::close);
                moveTo(newRedis());
            }
            case REDIS_FAILED_OVER -> failOver(lasts);
        }
    }

    private void failOver(Duration lag) {
        RedisServer replica = newRedis();
        try (RedisAdmin replicas = new RedisAdmin(replica)) {
            replicas.commands().replicaof(redis.host(), redis.port());
            Wait.briefly().until(() -> replicas.commands().info("replication").contains("master_link_status:up"));
            sleepUninterruptibly(Duration.ofSeconds(2));
            during(lag, replicas.commands()::replicaofNoOne);
        }
        moveTo(replica);
    }

    private void moveTo(RedisServer successor) {
        admin.close();
        redis.close();
        redis = successor;
        admin = new RedisAdmin(successor);
        links.forEach(link -> link.redirect(successor.host(), successor.port()));
    }

    private static RedisServer newRedis() {
        return RedisServer.process(Ports.free(), "repl-diskless-sync-delay 0");
    }

    private static void during(Duration lasts, Runnable begin) {
        begin.run();
        sleepUninterruptibly(lasts);
    }

    private static void repeat(Duration lasts, Runnable strike) {
        Stopwatch clock = Stopwatch.createStarted();
        while (clock.elapsed().compareTo(lasts) < 0) {
            during(Duration.ofMillis(ThreadLocalRandom.current().nextInt(100, 1500)), strike);
        }
    }
}
