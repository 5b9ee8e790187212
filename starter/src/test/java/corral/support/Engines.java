package corral.support;

import static org.springframework.test.util.ReflectionTestUtils.getField;
import static org.springframework.test.util.ReflectionTestUtils.invokeMethod;
import static org.springframework.test.util.ReflectionTestUtils.setField;

import corral.cache.Cache;
import corral.cache.Scheduler;
import corral.cache.internal.Engine;

public final class Engines {

    private Engines() {}

    /** The engine behind one of the cache manager's caches. */
    public static Engine<?> of(org.springframework.cache.Cache cache) {
        return (Engine<?>) getField(getField(cache, "named"), "engine");
    }

    /** Makes the near cache drop every key, as it drops some when it is short of room. */
    public static void dropEveryKey(Cache<?> cache) {
        Object near = getField(cache, "near");
        synchronized (getField(near, "memory")) {
            while (((Engine<?>) cache).vitals().nearKeys() > 0) {
                invokeMethod(getField(near, "share"), "dropOrSpareFront", false);
            }
        }
    }

    /** Returns once a renewal that was sent after this call has been answered, or has failed. */
    public static void renew(Cache<?> cache) {
        invokeMethod(getField(cache, "membership"), "readUpTo", 0L, ((Scheduler) getField(cache, "scheduler")).now());
    }

    /**
     * Makes a cache that tests share forget when it was last cleared or marked as a whole. A test lets time pass by
     * moving stamps back, and they would otherwise cross a mark that an earlier test left.
     */
    public static void forgetCacheWideChanges(Cache<?> cache) {
        Object marks = getField(getField(cache, "near"), "cacheWide");
        setField(marks, "invalidatedAt", 0L);
        setField(marks, "markedAt", 0L);
        setField(getField(cache, "knowledge"), "doubtedUpTo", 0L);
    }
}
