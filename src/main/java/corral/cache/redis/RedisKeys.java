package corral.cache.redis;

import java.util.List;

/**
 * Names things in Redis. The braces are a hash tag: one key's three parts share a Cluster slot, so a script may
 * use them together. Only the entry is versioned, so a lease or an invalidation spans a rolling deploy.
 */
record RedisKeys(String prefix, int version) {

    /** KEYS[1] to KEYS[3] of every script. */
    List<String> of(String key) {
        return List.of(name(key, "v" + version), name(key, "lease"), invalidated(key));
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
