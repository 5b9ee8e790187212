package corral.support;

import static org.springframework.test.util.ReflectionTestUtils.getField;
import static org.springframework.test.util.ReflectionTestUtils.setField;

import corral.cache.Cache;
import java.util.concurrent.atomic.AtomicLong;

public final class Engines {

    private Engines() {}

    /** Makes the near cache drop every key, as it drops some when it is short of room. */
    public static void dropEveryKey(Cache<?> cache) {
        var keys = (com.github.benmanes.caffeine.cache.Cache<?, ?>) getField(getField(cache, "near"), "states");
        var eviction = keys.policy().eviction().orElseThrow();
        long usual = eviction.getMaximum();
        eviction.setMaximum(0);
        eviction.setMaximum(usual);
    }

    /**
     * Makes a cache that tests share forget when it was last cleared or marked as a whole. A test lets time pass by
     * moving stamps back, and they would otherwise cross a mark that an earlier test left.
     */
    public static void forgetCacheWideChanges(Cache<?> cache) {
        Object marks = getField(getField(cache, "near"), "cacheWide");
        setField(marks, "invalidatedAt", 0L);
        setField(marks, "markedAt", 0L);
        Object log = getField(getField(getField(cache, "entries"), "store"), "log");
        ((AtomicLong) getField(log, "allInvalidatedAt")).set(0);
        ((AtomicLong) getField(log, "allMarkedAt")).set(0);
    }
}
