package corral.cache.spring.annotation;

import corral.cache.internal.Warnings;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.stream.Stream;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.cache.Cache;
import org.springframework.cache.CacheManager;

/** Makes a cache for each name that the annotations use, when it is first used. */
final class CorralCacheManager implements CacheManager, SmartInitializingSingleton {

    private final List<String> initialNames;
    private final Function<String, NamedCache> make;
    private final Function<String, Cache> standIn;
    private final Map<String, Cache> caches = new ConcurrentHashMap<>();
    private final Warnings warnings = new Warnings();

    /** @param standIn is used for a name whose cache cannot be made */
    CorralCacheManager(List<String> initialNames, Function<String, NamedCache> make, Function<String, Cache> standIn) {
        this.initialNames = initialNames;
        this.make = make;
        this.standIn = standIn;
    }

    @Override
    public void afterSingletonsInstantiated() {
        initialNames.forEach(this::getCache);
    }

    @Override
    public Cache getCache(String name) {
        Cache known = caches.get(name);
        if (known != null) {
            return known;
        }
        // Not under the map's lock, because it may make beans. Two of these for one name have the same engine.
        NamedCache named;
        try {
            named = make.apply(name);
        } catch (IllegalArgumentException cannotBeMade) {
            warnings.once("Nothing is cached in '{}'. {}", name, cannotBeMade.getMessage());
            return standIn.apply(name);
        }
        return caches.computeIfAbsent(name, absent -> new CorralCache(named, null));
    }

    @Override
    public Collection<String> getCacheNames() {
        return Stream.concat(initialNames.stream(), caches.keySet().stream())
                .distinct()
                .sorted()
                .toList();
    }
}
