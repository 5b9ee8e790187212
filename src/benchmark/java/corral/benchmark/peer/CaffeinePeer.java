package corral.benchmark.peer;

import com.github.benmanes.caffeine.cache.Caffeine;
import com.github.benmanes.caffeine.cache.LoadingCache;
import java.time.Duration;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Function;

/** Caffeine with refreshAfterWrite. Each instance is on its own. */
final class CaffeinePeer implements Peer {
    private final ExecutorService refreshers = Executors.newFixedThreadPool(4);
    private final LoadingCache<String, byte[]> cache;

    CaffeinePeer(Duration ttl, Function<String, byte[]> query) {
        cache = Caffeine.newBuilder()
                .maximumSize(10_000)
                .refreshAfterWrite(ttl)
                .expireAfterWrite(ttl.plus(STALE))
                .executor(refreshers)
                .build(query::apply);
    }

    @Override
    public byte[] get(String region) {
        return cache.get(region);
    }

    @Override
    public void invalidate(String region) {
        cache.invalidate(region);
    }

    @Override
    public void close() {
        refreshers.shutdown();
    }
}
