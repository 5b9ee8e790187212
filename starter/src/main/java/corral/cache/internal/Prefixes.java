package corral.cache.internal;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;

/** Finds the keys of a sorted map that begin a text, without looking at all of them. */
public final class Prefixes {

    private Prefixes() {}

    /** The values of those keys, the longest key's first. */
    public static <T> List<T> matching(NavigableMap<String, T> byPrefix, String text) {
        List<T> found = new ArrayList<>(0);
        Map.Entry<String, T> nearest = byPrefix.floorEntry(text);
        while (nearest != null) {
            String key = nearest.getKey();
            if (text.startsWith(key)) {
                found.add(nearest.getValue());
                nearest = byPrefix.lowerEntry(key);
            } else {
                // Any other match also begins this key, so it is no longer than what the two have in common.
                nearest = byPrefix.floorEntry(key.substring(0, sharedLength(key, text)));
            }
        }
        return found;
    }

    private static int sharedLength(String one, String other) {
        int length = 0;
        while (length < Math.min(one.length(), other.length()) && one.charAt(length) == other.charAt(length)) {
            length++;
        }
        return length;
    }
}
