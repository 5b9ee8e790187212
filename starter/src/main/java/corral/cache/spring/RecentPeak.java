package corral.cache.spring;

import corral.cache.Scheduler;

/** The highest that a level has been in this second and the last. A sampled gauge would miss a 300 ms burst. */
final class RecentPeak {

    private final Scheduler scheduler;
    private long second;
    private int level;
    private int thisSecond;
    private int lastSecond;

    RecentPeak(Scheduler scheduler) {
        this.scheduler = scheduler;
    }

    synchronized void add(int change) {
        roll();
        level += change;
        thisSecond = Math.max(thisSecond, level);
    }

    synchronized int peak() {
        roll();
        return Math.max(thisSecond, lastSecond);
    }

    private void roll() {
        long now = scheduler.now().toSeconds();
        if (now != second) {
            lastSecond = now == second + 1 ? thisSecond : level;
            thisSecond = level;
            second = now;
        }
    }
}
