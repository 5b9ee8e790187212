package corral.benchmark.freshness;

import java.util.Locale;

/** What the check does to one instance, or to Redis. */
enum Trouble {
    NONE(Reach.KEPT),
    PAUSED(Reach.KEPT),
    KILLED(Reach.KEPT),
    STOPPED(Reach.KEPT),
    SLOW(Reach.KEPT),
    MESSAGES_LOST(Reach.KEPT),
    CUT_OFF(Reach.LOST_BY_ONE),
    FROZEN_LINK(Reach.LOST_BY_ONE),
    CHANNELS_REFUSED(Reach.KEPT),
    REDIS_FLUSHED(Reach.KEPT),
    REDIS_FULL(Reach.KEPT),
    REDIS_EVICTING(Reach.KEPT),
    REDIS_RESTARTED(Reach.LOST_BY_ALL),
    /** To a replica that lacks the last seconds' writes. */
    REDIS_FAILED_OVER(Reach.LOST_BY_ALL);

    /** Who cannot reach Redis meanwhile. Only they may give an old answer, and only within ttl-without-redis. */
    enum Reach {
        KEPT,
        LOST_BY_ONE,
        LOST_BY_ALL
    }

    final Reach reach;

    Trouble(Reach reach) {
        this.reach = reach;
    }

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT).replace('_', ' ');
    }
}
