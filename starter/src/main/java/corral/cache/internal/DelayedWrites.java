package corral.cache.internal;

import java.time.Duration;
import java.util.Arrays;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * For writers whose values may be out of date by the time that they reach the cache, such as a transaction. Each says
 * when it began, on the scheduler's clock.
 */
public final class DelayedWrites<V> {

    /** Given in place of the stamp of the writer's own clear. */
    public static final long NO_OWN_CLEAR = 0;

    private final EngineParts<V> parts;
    private final Entries<V> entries;
    private final Supplier<ActiveSettings> settings;

    DelayedWrites(EngineParts<V> parts, Supplier<ActiveSettings> settings) {
        this.parts = parts;
        this.entries = parts.entries();
        this.settings = settings;
    }

    /** See {@link EntryWriter#encode}. */
    public Encoded encode(@Nullable V value) {
        return parts.writer().encode(value, settings.get());
    }

    /** Has this instance remember changes to the key, and returns the time from which it does. */
    public Duration trackChanges(Key key) {
        entries.near().open(key);
        return parts.scheduler().now();
    }

    /** Whether this instance has certainly heard of no change to the key since this time. It never blocks. */
    public boolean isUnchangedSince(Key key, Duration time) {
        return entries.near().open(key).isUnchangedSince(time);
    }

    /** See {@link Changes#clearAsFirstSince}. The time is null if the writer's values are current by definition. */
    public long clear(@Nullable Duration asOf) {
        long afterOwnClear = entries.changes()
                .clearAsFirstSince(asOf == null ? parts.scheduler().now() : asOf);
        return asOf == null ? NO_OWN_CLEAR : afterOwnClear;
    }

    /** See {@link EntryWriter#put}. */
    public void put(Key key, Encoded value, @Nullable Duration asOf, long afterOwnClear) {
        parts.writer().put(entries.near().open(key), value, asOf, afterOwnClear, settings.get());
    }

    /**
     * Stores a value that was loaded outside the cache, unless the key has one already or has been invalidated since.
     *
     * @param mayBeNew whether the writer may have changed the data, so that an older value must not stay or arrive
     * @return false if it has done nothing, because only a put can make sure of that
     */
    public boolean fill(Key key, Encoded value, Duration asOf, boolean mayBeNew) {
        KeyState<V> state = entries.near().open(key);
        StoreReply<V> reply = entries.ask(state, settings.get(), 0, false, null);
        Copy<V> present = state.copy();
        if (present != null && present.isFresh(parts.scheduler().now())) {
            return !mayBeNew
                    || Arrays.equals(encode(present.value(entries.codec())).bytes(), value.bytes());
        }
        if (mayBeNew) {
            // Another variant of the key, or another application, may hold the older value.
            return false;
        }
        claimWithoutLease(state, asOf, reply).complete(value.decode(entries.codec()));
        return true;
    }

    /** A claim on a key of this cache, for the result of a load that another cache's claim covers. */
    public Claim<V> claimBeside(Claim<V> first, Key key) {
        KeyState<V> state = entries.near().open(key);
        Claim<V> claim = claimWithoutLease(state, first.asOf(), entries.askForTimes(state, settings.get()));
        claim.coverSameLoadAs(first);
        return claim;
    }

    private Claim<V> claimWithoutLease(KeyState<V> state, Duration asOf, @Nullable StoreReply<V> reply) {
        Claim.Visibility visibility = reply == null ? Claim.Visibility.INSTANCE : Claim.Visibility.FLEET;
        Flight unseen = new Flight(state, this, false, parts.connections());
        return new Claim<>(parts, state, settings.get(), unseen, visibility, asOf, reply);
    }
}
