package corral.cache.internal;

import corral.cache.Codec;
import corral.cache.Entry;
import corral.cache.Strategy;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * An entry as this instance holds it. Its times are on this instance's monotonic clock, and are kept as nanoseconds
 * because there may be a million of these.
 */
final class Copy<V> implements Entry {

    private final long stamp;
    private final long dataStamp;
    private final long bornAt;
    private final long freshFor;
    private final long cost;
    private final Strategy strategy;
    private final long plainHitUntil;

    // An immutable value is held as it is, and any other as bytes. A null has neither.
    private final @Nullable V value;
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
        this.freshFor = stored.freshFor().toNanos();
        this.cost = stored.cost().toNanos();
        byte[] encoded = stored.bytes();
        V decoded = encoded == null ? null : codec.decode(encoded);
        if (encoded != null && decoded != null && codec.isImmutable(decoded)) {
            this.value = decoded;
            this.bytes = null;
            this.weight = (int) Math.min(1 << 30, codec.weigh(decoded, encoded));
        } else {
            this.value = null;
            this.bytes = encoded;
            this.weight = encoded == null ? 0 : encoded.length;
        }
        this.strategy = settings.strategy();
        this.plainHitUntil =
                this.bornAt + strategy.plainHitFor(this, settings.properties()).toNanos();
    }

    /** The same copy under another stamp. */
    Copy(Copy<V> other, long stamp) {
        this.stamp = stamp;
        this.dataStamp = other.dataStamp;
        this.bornAt = other.bornAt;
        this.freshFor = other.freshFor;
        this.cost = other.cost;
        this.strategy = other.strategy;
        this.plainHitUntil = other.plainHitUntil;
        this.value = other.value;
        this.bytes = other.bytes;
        this.weight = other.weight;
    }

    /** The value, which the caller may keep and change. */
    @Nullable
    V value(Codec<V> codec) {
        return bytes == null ? value : codec.decode(bytes);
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
        return now.toNanos() - bornAt < freshFor;
    }

    Duration age(Duration now) {
        return Duration.ofNanos(now.toNanos() - bornAt);
    }

    long bornAt() {
        return bornAt;
    }

    boolean isYoungerThan(Copy<?> other) {
        return bornAt - other.bornAt > 0;
    }

    int weight() {
        return weight;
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
    public boolean isNegative() {
        return value == null && bytes == null;
    }
}
