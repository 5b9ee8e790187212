package corral.benchmark.peer;

import com.github.benmanes.caffeine.cache.Caffeine;
import com.github.benmanes.caffeine.cache.LoadingCache;
import java.time.Duration;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Function;

/** Caffeine with refreshAfterWrite. Each instance is on its own. */
final class CaffeinePeer {
    private CaffeinePeer() {}

    static Peer of(Duration ttl, Function<String, byte[]> query) {
        ExecutorService refreshers = Executors.newFixedThreadPool(4);
        LoadingCache<String, byte[]> cache = Caffeine.newBuilder()
                .maximumSize(10_000)
                .refreshAfterWrite(ttl)
                .expireAfterWrite(ttl.plus(Peer.STALE))
                .executor(refreshers)
                .build(query::apply);
        return new Peer(cache::get, cache::invalidate, refreshers::shutdown);
    }
}
