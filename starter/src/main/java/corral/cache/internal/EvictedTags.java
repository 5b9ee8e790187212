package corral.cache.internal;

import java.time.Duration;
import java.util.Collection;
import java.util.Comparator;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.concurrent.ConcurrentSkipListMap;

/**
 * When each tag was last evicted, in one group of caches. Evicting one touches no entry. {@link Validity} compares these
 * times with an entry's stamp, as it does the time of a clear.
 *
 * <p>An entry has a name for each of its tags, {@code #<hash>}, and one for its key, {@code @<cache> <key>}. An eviction
 * gives the beginning of a name, so a tag and a prefix of keys are evicted in the same way. And to make room, the oldest
 * evictions are cut down to {@code #} or {@code @<cache>}, which evicts more and never less. change-all.lua does the same.
 */
public final class EvictedTags {

    /**
     * The last eviction of something.
     *
     * @param at on the store's clock, or 0 if the store has recorded none
     * @param unrecordedAt when this instance made one that the store did not record, on its own clock
     * @param learntAt when this instance learnt of either, on its own clock
     */
    record Eviction(long at, long unrecordedAt, long learntAt) {

        static final Eviction NONE = new Eviction(0, Long.MIN_VALUE, Long.MIN_VALUE);

        boolean predates(Copy<?> copy) {
            return copy.dataStamp() > at && copy.dataReadAt() > unrecordedAt;
        }

        boolean wasKnownAt(Duration time) {
            return learntAt < time.toNanos();
        }

        Eviction max(Eviction other) {
            return new Eviction(
                    Math.max(at, other.at),
                    Math.max(unrecordedAt, other.unrecordedAt),
                    Math.max(learntAt, other.learntAt));
        }
    }

    /** Evicting it evicts every entry that has a tag, and an entry that has it is evicted with any tag. */
    public static final String EVERY_TAG = "#";

    private static final int KEPT = 10_000;
    private static final int MOST = 12_000;

    /** The names of whole caches take room too, so past this many the oldest are cut down to {@code @}. */
    private static final int MOST_CACHES = 1000;

    private final NavigableMap<String, Eviction> byName = new ConcurrentSkipListMap<>();
    private volatile Eviction latest = Eviction.NONE;

    /** A tag is hashed, so it takes little room whatever its length, and none of its characters means anything. */
    public static String nameOf(String tag) {
        return EVERY_TAG + HexFormat.of().formatHex(Key.sha256(tag), 0, 8);
    }

    /** Past what can be remembered, it is one name for every tag. */
    public static List<String> namesToEvict(Collection<String> tags) {
        return tags.size() > KEPT
                ? List.of(EVERY_TAG)
                : tags.stream().distinct().map(EvictedTags::nameOf).toList();
    }

    /** The cache is given by its name in the group's log. */
    public static String nameOfKey(String cache, String text) {
        return "@" + cache + " " + text;
    }

    /** A shorter name, which evicts all that this one does: every tag, every key of its cache, or every key of any. */
    static String widened(String name, boolean toItsCache) {
        return name.substring(0, toItsCache && name.startsWith("@") ? Math.max(1, name.indexOf(' ') + 1) : 1);
    }

    /** Of any tag. It is another object after each eviction. */
    Eviction latest() {
        return latest;
    }

    /** The last that reaches an entry with this key and these tags. */
    Eviction lastOf(String cache, String text, List<String> tags) {
        Eviction last = lastOf(nameOfKey(cache, text));
        for (String tag : tags) {
            last = last.max(tag.equals(EVERY_TAG) ? latest : lastOf(tag));
        }
        return last;
    }

    synchronized void recorded(String name, long at, long now) {
        if (at > byName.getOrDefault(name, Eviction.NONE).at()) {
            add(name, new Eviction(at, Long.MIN_VALUE, now));
        }
    }

    /** The store has given it no time, so it is compared with entries on this instance's clock. */
    synchronized void unrecorded(String name, long now) {
        add(name, new Eviction(0, now, now));
    }

    private Eviction lastOf(String name) {
        Eviction last = Eviction.NONE;
        for (Eviction each : Prefixes.matching(byName, name)) {
            last = last.max(each);
        }
        return last;
    }

    /** Readers take no lock. So a name is there before {@link #latest} tells of it, and a wide one before a narrow one goes. */
    private void add(String name, Eviction eviction) {
        byName.merge(name, eviction, Eviction::max);
        if (byName.size() > MOST) {
            makeRoom();
        }
        latest = latest.max(eviction);
    }

    private void makeRoom() {
        boolean perCache = byName.keySet().stream()
                        .filter(name -> name.equals(widened(name, true)))
                        .count()
                < MOST_CACHES;
        byName.entrySet().stream()
                .sorted(Map.Entry.comparingByValue(Comparator.comparingLong(Eviction::learntAt)))
                .limit(MOST - KEPT)
                .forEachOrdered(old -> {
                    String wider = widened(old.getKey(), perCache);
                    if (!wider.equals(old.getKey())) {
                        byName.merge(wider, old.getValue(), Eviction::max);
                        byName.remove(old.getKey());
                    }
                });
    }
}
