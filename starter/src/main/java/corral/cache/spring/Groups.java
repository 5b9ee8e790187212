package corral.cache.spring;

import corral.cache.Scheduler;
import corral.cache.internal.Membership;
import corral.cache.redis.RedisChangeLog;
import corral.cache.redis.RedisConnection;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/**
 * This instance's memberships. Caches whose prefixes differ only in their names are one group, with one log in Redis and
 * one renewal for them all. Most applications have a single group.
 */
final class Groups {

    record Group(RedisChangeLog log, Membership membership) {}

    private final RedisConnection redis;
    private final Scheduler scheduler;

    /** No more than the settings and the caches name. */
    private final Map<String, Group> groups = new ConcurrentHashMap<>();

    private boolean stopped;

    Groups(RedisConnection redis, Scheduler scheduler) {
        this.redis = redis;
        this.scheduler = scheduler;
    }

    /** It does not connect. */
    Group named(String name) {
        Group known = groups.get(name);
        // Finding the address of Redis may make beans, so it is done before the lock is taken.
        return known != null ? known : add(name, new RedisChangeLog(redis, name));
    }

    Set<String> names() {
        return groups.keySet();
    }

    synchronized void start() {
        stopped = false;
        redis.start();
        groups.values().forEach(group -> group.membership().start());
    }

    synchronized void stop() {
        stopped = true;
        groups.values().forEach(group -> group.membership().stop());
        redis.stop();
    }

    private synchronized Group add(String name, RedisChangeLog log) {
        Group group = groups.computeIfAbsent(name, absent -> new Group(log, new Membership(log, scheduler)));
        if (stopped) {
            group.membership().stop();
        }
        return group;
    }
}
