package corral.cache.redis;

import corral.cache.CacheProperties;
import corral.cache.internal.Key;
import java.util.HexFormat;
import java.util.List;
import java.util.UUID;
import java.util.regex.Pattern;

/**
 * Names one cache's things in Redis. The braces are a hash tag: the things of one key's text share a Cluster slot, so a
 * script may use them together. Only entries have a version, and only entries and leases a source and a variant. So an
 * invalidation reaches both sides of a rolling deploy, every application that has the cache, and every variant.
 */
record RedisKeys(String prefix, String entrySuffix, String leaseSuffix) {

    private static final Pattern SHORT_WORD = Pattern.compile("[A-Za-z]{1,20}");

    static RedisKeys of(CacheProperties properties) {
        return new RedisKeys(
                properties.keyPrefix(),
                "v" + properties.entryVersion() + ":" + properties.source(),
                "lease:" + properties.source());
    }

    /** In the order that key.lua expects. */
    List<String> of(Key key) {
        String stem = stem(key.text());
        String variant = variant(key);
        return List.of(
                stem + entrySuffix + variant,
                stem + leaseSuffix + variant,
                stem + "fence",
                stem + "invalidated",
                stem + "marked");
    }

    /** A new name each time, for a large entry that is on its way. */
    String uploadOf(Key key) {
        return stem(key.text()) + "upload:" + UUID.randomUUID();
    }

    /** The name of a class, such as Long, stays readable. */
    private static String variant(Key key) {
        String variant = key.variant();
        if (variant.isEmpty()) {
            return "";
        }
        return "#"
                + (SHORT_WORD.matcher(variant).matches()
                        ? variant
                        : HexFormat.of().formatHex(Key.sha256(variant), 0, 16));
    }

    /** How the names begin, of all that belongs to the keys which begin with this text. A closing brace would end the tag. */
    String startOf(String text) {
        return prefix + ":{" + text.replace("%", "%25").replace("}", "%7D");
    }

    /** An empty tag is no tag. */
    private String stem(String key) {
        return startOf(key) + (key.isEmpty() ? "%" : "") + "}:";
    }
}
