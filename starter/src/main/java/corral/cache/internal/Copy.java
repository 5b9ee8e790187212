package corral.cache.internal;

import corral.cache.Codec;
import corral.cache.Entry;
import corral.cache.Strategy;
import java.time.Duration;
import java.util.Objects;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * An entry as this instance holds it. Its times are on this instance's monotonic clock, and are kept as nanoseconds
 * because there may be a million of these.
 */
final class Copy<V> implements Entry {

    /** Reads of an entry that expires when idle count at most this often in its life, so it may end that much early. */
    private static final int COUNTED_READS = 100;

    /** The latest eviction of a tag that is known to leave it valid. It only saves {@link Validity} the work of looking. */
    EvictedTags.Eviction validAfter = EvictedTags.Eviction.NONE;

    private final long stamp;
    private final long dataStamp;
    private final long bornAt;
    private final long freshFor;
    private final long cost;
    private final Strategy strategy;
    private final Lifetime lifetime;

    // These two move with reads if it expires when idle, and otherwise never.
    private volatile long ageCountsFrom;
    private volatile long plainHitUntil;

    // A value is held as it is if the codec has a copier for it, and otherwise as bytes. A null has neither.
    private final @Nullable V value;
    private final @Nullable UnaryOperator<V> copier;
    private final byte @Nullable [] bytes;
    private final int weight;

    /**
     * Throws whatever the codec throws.
     *
     * @param bornAt when its load started; it may err early, never late
     */
    Copy(StoredEntry stored, Duration bornAt, Codec<V> codec, ActiveSettings settings) {
        this.stamp = stored.stamp();
        this.dataStamp = stored.dataStamp();
        this.bornAt = bornAt.toNanos();
        this.lifetime = stored.lifetime();
        this.freshFor =
                Objects.requireNonNullElse(lifetime.idle(), stored.freshFor()).toNanos();
        this.ageCountsFrom = this.bornAt + stored.freshFor().toNanos() - freshFor;
        this.cost = stored.cost().toNanos();
        byte[] encoded = stored.bytes();
        V decoded = encoded == null ? null : codec.decode(encoded);
        this.copier = decoded == null ? null : codec.copierOf(decoded);
        if (encoded != null && decoded != null && copier != null) {
            this.value = decoded;
            this.bytes = null;
            this.weight = (int) Math.min(1 << 30, codec.weigh(decoded, encoded));
        } else {
            this.value = null;
            this.bytes = encoded;
            this.weight = encoded == null ? 0 : (int) HeapSize.ofBytes(encoded.length);
        }
        this.strategy = settings.strategy();
        this.plainHitUntil = this.bornAt
                + (lifetime.idle() == null
                        ? strategy.plainHitFor(this, settings.properties()).toNanos()
                        : 0);
    }

    /** The same copy under another stamp. */
    Copy(Copy<V> other, long stamp) {
        this.stamp = stamp;
        this.dataStamp = other.dataStamp;
        this.bornAt = other.bornAt;
        this.freshFor = other.freshFor;
        this.cost = other.cost;
        this.strategy = other.strategy;
        this.lifetime = other.lifetime;
        this.ageCountsFrom = other.ageCountsFrom;
        this.plainHitUntil = other.plainHitUntil;
        this.value = other.value;
        this.copier = other.copier;
        this.bytes = other.bytes;
        this.weight = other.weight;
    }

    /** The value, which the caller may keep and change. */
    @Nullable
    V value(Codec<V> codec) {
        if (value != null && copier != null) {
            return copier.apply(value);
        }
        return bytes == null ? null : codec.decode(bytes);
    }

    boolean isPlainHit(Strategy inForce, long now) {
        return inForce == strategy && now - plainHitUntil < 0;
    }

    long stamp() {
        return stamp;
    }

    long dataStamp() {
        return dataStamp == StoredEntry.SAME_AS_STAMP ? stamp : dataStamp;
    }

    boolean isFresh(Duration now) {
        return now.toNanos() - ageCountsFrom < freshFor;
    }

    Duration age(Duration now) {
        return Duration.ofNanos(now.toNanos() - ageCountsFrom);
    }

    long bornAt() {
        return bornAt;
    }

    /** No later than when its data was read, which for a put is when its writer began. */
    long dataReadAt() {
        return bornAt - 1000 * Math.max(0, stamp - dataStamp());
    }

    Lifetime lifetime() {
        return lifetime;
    }

    /** For one that expires when idle. Returns whether this read counts, so that the store is to be told. */
    boolean restartLife(long now) {
        if (now - plainHitUntil < 0) {
            return false;
        }
        ageCountsFrom = now;
        plainHitUntil = now + freshFor / COUNTED_READS;
        return true;
    }

    boolean isYoungerThan(Copy<?> other) {
        return bornAt - other.bornAt > 0;
    }

    /** The heap that it takes, with its value. */
    long weight() {
        return HeapSize.ofObject(6, 60) + weight + lifetime.weight();
    }

    @Override
    public Duration freshFor() {
        return Duration.ofNanos(freshFor);
    }

    @Override
    public Duration cost() {
        return Duration.ofNanos(cost);
    }

    @Override
    public boolean hasOwnTtl() {
        return lifetime.ttl() != null;
    }

    @Override
    public boolean isNegative() {
        return value == null && bytes == null;
    }
}
