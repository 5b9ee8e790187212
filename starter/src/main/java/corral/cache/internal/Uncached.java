package corral.cache.internal;

import java.util.EnumMap;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.atomic.LongAdder;

/** Counts one cache's keys and values that could not be cached, and logs each cause once. */
public final class Uncached {

    public enum Reason {
        KEY,
        VALUE,
        SIZE
    }

    /** A value is larger than {@code max-value-size}. */
    @SuppressWarnings("serial")
    static final class TooLarge extends IllegalArgumentException {
        TooLarge(long bytes, long limit) {
            super("The value takes %d bytes, and max-value-size is %d. Raise that, or cache less at once."
                    .formatted(bytes, limit));
        }
    }

    private final String cache;
    private final Warnings warnings;
    private final Map<Reason, LongAdder> counts = new EnumMap<>(Reason.class);

    Uncached(String cache, Warnings warnings) {
        this.cache = cache;
        this.warnings = warnings;
        for (Reason reason : Reason.values()) {
            counts.put(reason, new LongAdder());
        }
    }

    public void key(RuntimeException cause) {
        count(Reason.KEY).increment();
        warnings.oncePerCause(
                "Cache '{}' keeps nothing under a key, and a write with it clears the cache. {}",
                cache,
                cause.getMessage());
    }

    public void value(RuntimeException cause) {
        count(cause instanceof TooLarge ? Reason.SIZE : Reason.VALUE).increment();
        warnings.oncePerCause(
                "Cache '{}' does not keep a value, which goes to its caller alone. {}", cache, cause.getMessage());
    }

    /** Such a value is still cached, in the store. */
    void tooLargeForMemory(long bytes, long limit) {
        warnings.once(
                "Cache '{}' has a value that takes {} bytes of heap, and may use {}. So each read fetches that value from"
                        + " Redis, or loads it while Redis is away. Raise corral.memory, and near-cache-size if you have set it.",
                cache,
                bytes,
                limit);
    }

    public LongAdder count(Reason reason) {
        return Objects.requireNonNull(counts.get(reason));
    }
}
