package corral.prices;

import corral.cache.Cache;
import corral.cache.CacheProperties;
import corral.cache.InvalidSettingException;
import corral.cache.Scheduler;
import corral.cache.UnavailableException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.boot.ApplicationArguments;
import org.springframework.boot.ApplicationRunner;
import org.springframework.stereotype.Component;

/**
 * Fills the cache before the instance reports ready, as Spring Boot does only after its runners. It reads one
 * region at a time through the strategy, so it reuses what the fleet has and goes through the limiter.
 */
@Component
class WarmUp implements ApplicationRunner {

    private static final Logger log = LoggerFactory.getLogger(WarmUp.class);

    private final Cache cache;
    private final KnownRegions regions;
    private final Scheduler scheduler;
    private final CacheProperties properties;

    WarmUp(Cache cache, KnownRegions regions, Scheduler scheduler, CacheProperties properties) {
        this.cache = cache;
        this.regions = regions;
        this.scheduler = scheduler;
        this.properties = properties;
        for (String region : properties.regions()) {
            if (!region.matches(Region.PATTERN)) {
                throw new InvalidSettingException("regions", region, "codes of 1 to 64 letters, digits, '-' or '_'");
            }
        }
    }

    @Override
    public void run(ApplicationArguments arguments) {
        if (properties.warmUpTimeout().isZero()) {
            return;
        }
        CompletableFuture<Boolean> over = new CompletableFuture<>();
        scheduler.tryRun(() -> {
            try {
                warm(over);
            } catch (UnavailableException e) {
                log.warn("Warm-up could not list the regions: {}", e.getMessage());
            } finally {
                over.complete(true);
            }
        });
        if (!scheduler.await(over, properties.warmUpTimeout())) {
            over.complete(false);
            log.warn("Warm-up ran out of time. The other regions will load when they are first read.");
        }
    }

    private void warm(CompletableFuture<Boolean> over) {
        List<String> wanted = properties.regions().isEmpty() ? regions.codes() : properties.regions();
        int warmed = 0;
        for (String region : wanted) {
            if (over.isDone()) {
                break;
            }
            try {
                cache.warm(region);
                warmed++;
            } catch (UnavailableException e) {
                // The guard has logged why, and the next region may do better.
            }
        }
        log.info("Warmed {} of {} regions", warmed, wanted.size());
    }
}
