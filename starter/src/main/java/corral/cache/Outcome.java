package corral.cache;

/** How a request was answered. */
public enum Outcome {
    /** With a fresh value, at once. */
    HIT,
    /** With a stale value, at once, while it is refreshed. */
    STALE,
    /** It waited for its own load, whose result was stored. */
    MISS,
    /** It waited for its own load, whose result could not be stored. */
    UNSTORED,
    /** It waited for someone else's load. */
    COLLAPSED,
    /** With a stale value, because the source could not answer. */
    STALE_ON_ERROR,
    /** Not at all: it ended in an {@link UnavailableException}. */
    UNAVAILABLE
}
