package corral.cache.spring.annotation;

import corral.cache.internal.Warnings;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.cache.Cache;
import org.springframework.data.redis.cache.RedisCacheConfiguration;
import org.springframework.data.redis.cache.RedisCacheManager;

/**
 * Makes a cache for each name that the annotations use, when it is first used. It is a RedisCacheManager so that a host
 * which injects Spring Boot's manager by that type still starts, and it is not final so that an aspect can advise it.
 */
class CorralCacheManager extends RedisCacheManager {

    private final List<String> initialNames;
    private final Function<String, NamedCache> make;
    private final Function<String, Cache> standIn;
    private final Consumer<Stream<String>> follow;
    private final Map<String, Cache> caches = new ConcurrentHashMap<>();
    private final Warnings warnings = new Warnings();

    /**
     * @param standIn is used for a name whose cache cannot be made
     * @param follow has this instance follow the changes of these caches' groups, and of any other that a cache may be in
     */
    CorralCacheManager(
            SpringRules defaults,
            List<String> initialNames,
            Function<String, NamedCache> make,
            Function<String, Cache> standIn,
            Consumer<Stream<String>> follow) {
        super(defaults.getNativeCache(), defaults.getCacheConfiguration());
        this.initialNames = initialNames;
        this.make = make;
        this.standIn = standIn;
        this.follow = follow;
    }

    void followChanges() {
        follow.accept(initialNames.stream().filter(name -> getCache(name) instanceof CorralCache));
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

    @Override
    public Map<String, @Nullable RedisCacheConfiguration> getCacheConfigurations() {
        Map<String, @Nullable RedisCacheConfiguration> all = new HashMap<>();
        for (String name : getCacheNames()) {
            all.put(name, getCache(name) instanceof CorralCache ours ? ours.getCacheConfiguration() : null);
        }
        return all;
    }

    @Override
    public void resetCaches() {
        for (String name : getCacheNames()) {
            Cache cache = getCache(name);
            if (cache instanceof CorralCache ours) {
                ours.clearEveryPrefix();
            } else {
                cache.clear();
            }
        }
    }
}
