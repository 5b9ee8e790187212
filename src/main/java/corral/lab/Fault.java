package corral.lab;

import java.time.Duration;
import java.util.Locale;

/** The things that the lab can do to the fleet, and what to expect of each. */
enum Fault {
    KILL(
            "Kill the next instance that recomputes",
            "killed",
            "It dies with the result in hand, then restarts. Under lock, everyone waits out its 3 s lock."
                    + " Under layered, another instance takes over while the old price is served.",
            Duration.ofSeconds(60)),
    FLUSH(
            "Flush Redis",
            "Redis flushed",
            "Every price in Redis goes at once. Under ttl that is a herd, now. Layered answers from its near cache"
                    + " while it refreshes.",
            Duration.ZERO),
    SLOW(
            "Slow the database",
            "slow database",
            "For 25 s each recompute takes 2 s longer. Under lock, so does every request that waits for one."
                    + " Under layered, the age may climb instead.",
            Duration.ofSeconds(25)),
    INVENT(
            "Send invented regions",
            "invented regions",
            "For 15 s, 200 requests a second name regions that do not exist. No cache holds those, yet they"
                    + " should get 404 with no aggregate run.",
            Duration.ofSeconds(15)),
    WRITER(
            "Invalidate ten times a second",
            "busy writer",
            "For 15 s a writer keeps invalidating eu, so nearly every reader waits. Under layered that costs"
                    + " one query at a time.",
            Duration.ofSeconds(15)),
    INVALIDATE(
            "Invalidate all",
            "invalidate all",
            "Every cached price is declared wrong, so its next readers wait for a query.",
            Duration.ZERO),
    REFRESH(
            "Refresh all",
            "refresh all",
            "Every cached price is due for a new query. Layered serves the old one until that lands.",
            Duration.ZERO);

    final String title;

    /** Its label on the charts. */
    final String mark;

    final String expect;

    /** When it undoes itself; zero if it is over at once. */
    final Duration duration;

    Fault(String title, String mark, String expect, Duration duration) {
        this.title = title;
        this.mark = mark;
        this.expect = expect;
        this.duration = duration;
    }

    String id() {
        return name().toLowerCase(Locale.ROOT);
    }
}
