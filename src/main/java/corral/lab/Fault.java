package corral.lab;

import java.time.Duration;
import java.util.Locale;

/** The things that the lab can break, and what to expect of each. */
enum Fault {
    KILL(
            "Kill the next instance that recomputes",
            "It dies with the result in hand, then restarts. Under lock, everyone waits out its 3 s lock."
                    + " Under layered, another instance takes over while the old price is served.",
            Duration.ofSeconds(60)),
    FLUSH(
            "Flush Redis",
            "Every cached price goes at once. Under ttl that is a herd, now. Layered answers from its near cache"
                    + " and fills Redis again.",
            Duration.ofSeconds(2)),
    SLOW(
            "Slow the database",
            "For 25 s each recompute takes 2 s longer. Under lock, so does every request that waits for one."
                    + " Under layered, the age may climb instead.",
            Duration.ofSeconds(25)),
    INVENT(
            "Send invented regions",
            "For 15 s, 200 requests a second name regions that do not exist. No cache holds those, yet they"
                    + " should get 404 with no aggregate run.",
            Duration.ofSeconds(15));

    final String title;
    final String expect;

    /** When it undoes itself. */
    final Duration duration;

    Fault(String title, String expect, Duration duration) {
        this.title = title;
        this.expect = expect;
        this.duration = duration;
    }

    String id() {
        return name().toLowerCase(Locale.ROOT);
    }
}
