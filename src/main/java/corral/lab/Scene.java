package corral.lab;

import java.time.Duration;
import java.util.List;

/** One step of the tour. The narration says what to look for; only the results say what happened. */
record Scene(String title, String narration, String strategy, double jitter, Keys keys, boolean kill) {

    static final Scene HERD = hot(
            "ttl",
            "ttl",
            false,
            "The herd. When the key expires, everyone who misses runs the same query,"
                    + " and each copy slows the others down.");
    static final Scene LOCK = hot(
            "lock",
            "lock",
            false,
            "The obvious fix. Postgres runs one query per expiry, but everyone who arrives"
                    + " meanwhile waits for it, so p99 still spikes.");
    static final Scene LOCK_KILLED = hot(
            "lock, holder killed",
            "lock",
            true,
            "The instance that holds the lock dies. Nobody may recompute until the lock"
                    + " times out, so the whole fleet stalls.");
    static final Scene XFETCH = hot(
            "xfetch",
            "xfetch",
            false,
            "Refresh before the expiry, by chance. Requests rarely wait,"
                    + " but with no lock several of them may refresh at once.");
    static final Scene LAYERED_KILLED = hot(
            "layered, holder killed",
            "layered",
            true,
            "The cure, under the same kill. One instance refreshes early under a short lease,"
                    + " and another takes over while the old price is served.");
    static final Scene NO_JITTER = many(
            "200 keys, no jitter",
            0,
            "Another problem, under ttl again. Keys that were cached together expire together, so Postgres gets"
                    + " them in waves.");
    static final Scene JITTER = many(
            "200 keys, jitter 0.5", 0.5, "The same keys, each with a TTL of its own. The work arrives spread out.");

    static final List<Scene> ALL = List.of(HERD, LOCK, LOCK_KILLED, XFETCH, LAYERED_KILLED, NO_JITTER, JITTER);

    private static Scene hot(String title, String strategy, boolean kill, String narration) {
        return new Scene(title, narration, strategy, 0, Keys.HOT, kill);
    }

    private static Scene many(String title, double jitter, String narration) {
        return new Scene(title, narration, "ttl", jitter, Keys.MANY, false);
    }

    /** The guard is off, so that each strategy meets Postgres with nothing else to protect it. */
    Settings settings(Duration ttl) {
        return new Settings(strategy, ttl.toMillis() + "ms", jitter, false);
    }

    /** Entries that were written under other settings have to go. The other scenes carry on with the last one's. */
    boolean startsEmpty() {
        return keys == Keys.MANY || equals(HERD);
    }
}
