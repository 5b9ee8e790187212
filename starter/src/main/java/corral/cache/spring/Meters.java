package corral.cache.spring;

import corral.cache.internal.Engine;
import corral.cache.internal.Listener;

/** One cache's meters, behind an interface because the host may not have Micrometer. */
interface Meters extends Listener {

    @FunctionalInterface
    interface Factory {
        Meters forCache(String name);
    }

    /** Called once, before the cache is used. */
    default void bind(Engine<?> cache) {}
}
