package corral.cache.redis;

import java.util.List;

/**
 * Names things in Redis. The braces are a hash tag: one key's three parts share a Cluster slot, so a script may
 * use them together. Only the entry is versioned, so a lease or an invalidation spans a rolling deploy.
 *
 * @param source where the values come from. An invalidation does not carry it, so that it reaches every release.
 */
record RedisKeys(String prefix, int version, String source) {

    /** KEYS[1] to KEYS[3] of every script. */
    List<String> of(String key) {
        return List.of(name(key, "v" + version + ":" + source), name(key, "lease:" + source), invalidated(key));
    }

    String invalidated(String key) {
        return name(key, "invalidated");
    }

    String channel() {
        return prefix + ":changes";
    }

    private String name(String key, String part) {
        return prefix + ":{" + key + "}:" + part;
    }
}
