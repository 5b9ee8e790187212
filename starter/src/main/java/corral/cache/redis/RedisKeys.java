package corral.cache.redis;

import corral.cache.CacheProperties;
import java.util.List;
import java.util.stream.Stream;

/**
 * Names one cache's things in Redis. The braces are a hash tag: one key's parts share a Cluster slot, so a script may
 * use them together. Only entries have a version, and only entries and leases a source, so an invalidation reaches
 * both sides of a rolling deploy.
 */
record RedisKeys(String prefix, String entrySuffix, String leaseSuffix, int database) {

    static RedisKeys of(CacheProperties properties, int database) {
        return new RedisKeys(
                properties.keyPrefix(),
                "v" + properties.entryVersion() + ":" + properties.source(),
                "lease:" + properties.source(),
                database);
    }

    /** In the order that key.lua expects. */
    List<String> of(String key) {
        String stem = stem(key);
        return List.of(stem + entrySuffix, stem + leaseSuffix, stem + "invalidated", stem + "marked");
    }

    List<String> withLog(String key) {
        return Stream.concat(of(key).stream(), Stream.of(log())).toList();
    }

    String lease(String key) {
        return stem(key) + leaseSuffix;
    }

    String log() {
        return stem(prefix) + "log";
    }

    String marks() {
        return stem(prefix) + "marks";
    }

    /** Redis's channels ignore the database number, so the name holds it. */
    String channel() {
        return prefix + ":changes" + (database == 0 ? "" : ":" + database);
    }

    /** A closing brace would end the tag early, and an empty tag is no tag. */
    private String stem(String key) {
        return prefix + ":{" + (key.isEmpty() ? "%" : key.replace("%", "%25").replace("}", "%7D")) + "}:";
    }
}
