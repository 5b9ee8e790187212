package corral.cache.internal;

/** What the engine needs to know about the host's database connection pools. No method blocks. */
public interface Connections {

    /** Whether a thread that asks for a connection now may have to queue. If that is not known, it may. */
    boolean areExhausted();

    /** Whether the present thread holds one, for a transaction or a session. */
    boolean isHeldByThisThread();

    /** Whether the present thread's transaction may hold row locks. */
    boolean mayThisThreadHoldLocks();
}
