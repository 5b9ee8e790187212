package corral.cache;

/** Why a load ran. */
public enum Trigger {
    /** There was nothing to serve. */
    MISS,
    /** A hit volunteered before expiry. */
    EARLY,
    /** A stale value was served. */
    STALE,
    /** The timer found the key due. */
    TIMER,
    /** The key was marked for refresh. */
    REFRESH
}
