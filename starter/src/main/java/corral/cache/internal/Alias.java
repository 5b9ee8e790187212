package corral.cache.internal;

/**
 * Stands for a key in this instance's memory, and is quicker to make than the key's text. Equal aliases stand for the same
 * key. An alias never changes.
 */
public interface Alias {

    /** The heap that it takes. */
    long bytes();
}
