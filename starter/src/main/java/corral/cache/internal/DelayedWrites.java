package corral.cache.internal;

import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * For writers whose values may be out of date by the time that they reach the cache, such as a transaction. Each says
 * when it began, on the scheduler's clock. A write does not wait for the other instances: see {@link Changes} for its future.
 */
public final class DelayedWrites<V> {

    /** Given in place of the stamp of the writer's own clear. */
    public static final long NO_OWN_CLEAR = 0;

    /**
     * A clear that is on its way to the fleet.
     *
     * @param stamp from just after the clear, if nobody else has cleared the cache or evicted a tag since its writer began; otherwise
     *     {@link #NO_OWN_CLEAR}
     */
    public record Cleared(long stamp, CompletableFuture<Boolean> done) {}

    private final EngineParts<V> parts;
    private final Entries<V> entries;
    private final Supplier<ActiveSettings> settings;

    DelayedWrites(EngineParts<V> parts, Supplier<ActiveSettings> settings) {
        this.parts = parts;
        this.entries = parts.entries();
        this.settings = settings;
    }

    /** See {@link EntryWriter#encode}. */
    public Encoded encode(@Nullable V value, Lifetime lifetime) {
        return parts.writer().encode(value, lifetime, settings.get());
    }

    /** Has this instance remember changes to the key, and returns the time from which it does. */
    public Duration trackChanges(Key key) {
        entries.near().open(key);
        return parts.scheduler().now();
    }

    /** Whether the value has time left, and no change since this time is known to reach it. It never blocks. */
    public boolean isStillCurrent(Key key, Encoded value, Duration time) {
        return !value.hasExpired(parts.scheduler().now())
                && entries.knowledge().isStillCurrent(key, value.lifetime(), time);
    }

    /** Invalidates the keys that begin with the prefix. It does not even wait for the store. */
    public CompletableFuture<Boolean> clear(String prefix) {
        return entries.changes().sendClear(prefix);
    }

    /** The same, but it returns once the store has answered. The time is null if the writer's values are current by definition. */
    public Cleared clearBeforePut(String prefix, @Nullable Duration asOf) {
        CacheWide cacheWide = entries.near().cacheWide;
        EvictedTags.Eviction anyTag = cacheWide.tags.latest();
        long known = Math.max(cacheWide.invalidatedAt(), anyTag.at());
        boolean noneHeard = asOf != null && cacheWide.wereKnownAt(asOf) && anyTag.wasKnownAt(asOf);
        Changes.Sent sent = entries.changes().recordClear(prefix);
        Store.Recorded recorded = sent.recorded();
        boolean isFirst = noneHeard && recorded != null && recorded.previousAt() <= known;
        return new Cleared(recorded != null && isFirst ? recorded.at() + 1 : NO_OWN_CLEAR, sent.done());
    }

    /** Invalidates a tag, by its name in {@link EvictedTags}, in every cache of this one's group. */
    public CompletableFuture<Boolean> evictTag(String name) {
        return entries.changes().send(Change.Kind.TAG_EVICTED, name);
    }

    /** Invalidates every key that has this one's text. It does not even wait for the store. */
    public CompletableFuture<Boolean> evict(Key key) {
        // The key is opened to remember this eviction, so that a transaction which begins next is known to be later.
        return entries.changes().sendEviction(entries.near().open(key).key());
    }

    /** See {@link EntryWriter#put}. */
    public CompletableFuture<Boolean> put(Key key, Encoded value, @Nullable Duration asOf, long afterOwnClear) {
        return parts.writer().put(entries.near().open(key), value, asOf, afterOwnClear, settings.get());
    }

    /** Waits for a write, even if the thread is interrupted. That takes a second at most, unless the store is in trouble. */
    public <T> T await(CompletableFuture<T> write) {
        return parts.scheduler().join(write);
    }

    /** The same for writes that travel together. Returns whether the store recorded them all. */
    public boolean awaitAll(List<CompletableFuture<Boolean>> writes) {
        await(CompletableFuture.allOf(writes.toArray(CompletableFuture<?>[]::new)));
        return writes.stream().allMatch(CompletableFuture::join);
    }

    /** Whether the host has no store at all, so that a write which is not recorded is no failure. */
    public boolean hasNoStore() {
        return parts.membership().hasNoStore();
    }

    /**
     * Stores a value that was loaded outside the cache, unless the key has one already or has been invalidated since.
     *
     * @param mayBeNew whether the writer may have changed the data, so that an older value must not stay or arrive
     * @return false if it has done nothing, because only a put can make sure of that
     */
    public boolean fill(Key key, Encoded value, Duration asOf, boolean mayBeNew) {
        Trust trust = entries.knowledge().trust();
        KeyState<V> state = entries.near().open(key);
        StoreReply<V> reply = entries.ask(state, settings.get(), Store.Query.of(0, Store.Purpose.LOAD_OLDER_DATA));
        Copy<V> present = state.copy();
        if (present != null
                && trust.allows(present)
                && present.isFresh(parts.scheduler().now())) {
            return !mayBeNew
                    || (present.lifetime().tags().equals(value.lifetime().tags())
                            && Arrays.equals(
                                    encode(present.value(entries.codec()), Lifetime.USUAL)
                                            .bytes(),
                                    value.bytes()));
        }
        if (mayBeNew) {
            // Another variant of the key, or another application, may hold the older value.
            return false;
        }
        claimWithoutLease(state, asOf, reply).complete(value);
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
