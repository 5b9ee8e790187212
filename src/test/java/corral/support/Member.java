package corral.support;

import corral.cache.Cache;
import java.time.Duration;

/** An instance with a clock of its own, and a proxy on its way to each server. */
public record Member(Instance instance, TestScheduler scheduler, TcpProxy redis, TcpProxy postgres)
        implements Service, AutoCloseable {

    /** Sets it up, and leaves it to the caller to start. */
    static Member of(Database database, RedisServer server, Duration clock) {
        TestScheduler scheduler = new TestScheduler(clock);
        TcpProxy redis = new TcpProxy(server.host(), server.port());
        TcpProxy postgres = new TcpProxy(database.host(), database.port());
        Instance instance = new Instance()
                .with(scheduler)
                .with(database.through(postgres).arguments())
                .with("--spring.data.redis.host=127.0.0.1", "--spring.data.redis.port=" + redis.port());
        return new Member(instance, scheduler, redis, postgres);
    }

    public Member start(String... arguments) {
        instance.with(arguments).start();
        scheduler.awaitRenewalsOf(instance.context().getBean(Cache.class));
        return this;
    }

    @Override
    public int port() {
        return instance.port();
    }

    @Override
    public int managementPort() {
        return instance.managementPort();
    }

    @Override
    public void close() {
        instance.close();
        redis.close();
        postgres.close();
    }
}
