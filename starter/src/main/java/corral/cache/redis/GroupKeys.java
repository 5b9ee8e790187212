package corral.cache.redis;

import java.util.List;

/** Names the things in Redis that a group of caches shares. They have one hash tag, so a script may use them together. */
record GroupKeys(String group, int database) {

    /** In the order that log.lua expects. */
    List<String> all() {
        return List.of(log(), marks(), members());
    }

    String log() {
        return stem() + "log";
    }

    String marks() {
        return stem() + "marks";
    }

    String members() {
        return stem() + "members";
    }

    /** It is never written. See renew.lua. */
    String probe() {
        return log() + ":probe";
    }

    /** Redis's channels ignore the database number, so the name holds it. */
    String channel() {
        return group + ":changes" + (database == 0 ? "" : ":" + database);
    }

    /** Where one member gets its acknowledgements and its own pings. */
    String inbox(String member) {
        return group + ":member:" + member;
    }

    private String stem() {
        return group + ":{" + group + "}:";
    }
}
