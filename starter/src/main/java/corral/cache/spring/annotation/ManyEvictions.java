package corral.cache.spring.annotation;

import corral.cache.EntryOptions;
import corral.cache.internal.Engine;
import corral.cache.internal.EvictedTags;
import java.util.List;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.cache.Cache;
import org.springframework.cache.support.NoOpCache;

/** The cache that Spring clears for a {@code @CacheEvictEach} or a {@code @CacheEvictTags}. Its clear makes their evictions. */
final class ManyEvictions extends NoOpCache {

    /** More keys than this would fill the queue of commands and the log, so their cache is cleared instead. */
    private static final int MOST_KEYS = 10_000;

    private final Writer writer;
    private final Function<Cache, List<Write>> evictions;

    /** @param evictions is given this cache, for the host's error handler */
    private ManyEvictions(String name, Writer writer, Function<Cache, List<Write>> evictions) {
        super(name);
        this.writer = writer;
        this.evictions = evictions;
    }

    /** Another's cache is returned as it is, and so is cleared. */
    static Cache ofKeys(Cache cache, List<Object> keys, InterceptedCall call) {
        if (!(cache instanceof CorralCache ours)) {
            return cache;
        }
        NamedCache named = ours.named();
        return keys.size() > MOST_KEYS
                ? new CorralCache(named, call)
                : new ManyEvictions(cache.getName(), new Writer(named.transactions, named.errors, call), self -> {
                    List<Write> evictions = keys.stream().map(ours::evictionOf).toList();
                    // One key that cannot be named clears the cache, and that covers the others.
                    return evictions.stream()
                            .filter(write -> write.clears() != null)
                            .findAny()
                            .map(List::of)
                            .orElse(evictions);
                });
    }

    /**
     * The method may have changed the data. So before this throws, it evicts those tags that an entry can have, or every tag if
     * the expression has failed.
     *
     * @param senders one for each group of caches
     */
    static Cache ofTags(
            Supplier<@Nullable Object> expression, List<Engine<?>> senders, Writer writer, CachedMethod method) {
        List<String> names = List.of(EvictedTags.EVERY_TAG);
        try {
            List<String> tags = EntryExpressions.tagsIn(expression.get());
            names = EvictedTags.namesToEvict(tags);
            tags.forEach(EntryOptions::checkTag);
            return ofNames(names, senders, writer);
        } catch (RuntimeException cause) {
            ofNames(names, senders, writer).clear();
            throw EntryExpressions.failure("@CacheEvictTags", method.toString(), cause);
        }
    }

    private static Cache ofNames(List<String> names, List<Engine<?>> senders, Writer writer) {
        return new ManyEvictions(
                "tags",
                writer,
                self -> senders.stream()
                        .flatMap(sender -> names.stream().map(name -> Write.ofTag(sender, name)))
                        .map(write -> write.reportingTo(writer.errors().ofClear(self)))
                        .toList());
    }

    @Override
    public void clear() {
        writer.write(evictions.apply(this));
    }

    @Override
    public boolean invalidate() {
        writer.writeAtOnce(evictions.apply(this));
        return false;
    }
}
