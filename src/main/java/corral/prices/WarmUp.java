package corral.prices;

import corral.cache.Cache;
import corral.cache.Scheduler;
import corral.cache.UnavailableException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.boot.ApplicationArguments;
import org.springframework.boot.ApplicationRunner;
import org.springframework.stereotype.Component;

/** Fills the cache before the instance reports ready, as Spring Boot does only after its runners. */
@Component
record WarmUp(
        Cache<Body> cache,
        Cache.Loader<Body> query,
        KnownRegions regions,
        Scheduler scheduler,
        PricingSettings settings)
        implements ApplicationRunner {

    private static final Logger log = LoggerFactory.getLogger(WarmUp.class);

    @Override
    public void run(ApplicationArguments arguments) {
        settings.regions().forEach(region -> cache.pin(region, query));
        if (settings.warmUpTimeout().isZero()) {
            return;
        }
        Duration deadline = scheduler.now().plus(settings.warmUpTimeout());
        // On another thread, because listing the regions counts towards the time limit too.
        CompletableFuture<Boolean> over = new CompletableFuture<>();
        scheduler.tryRun(() -> {
            try {
                List<String> wanted = settings.regions().isEmpty() ? regions.codes() : settings.regions();
                int warmed = cache.warm(wanted, query, deadline.minus(scheduler.now()));
                log.info("Warmed {} of {} regions", warmed, wanted.size());
            } catch (UnavailableException e) {
                log.warn("Warm-up could not list the regions: {}", e.getMessage());
            } finally {
                over.complete(true);
            }
        });
        if (!scheduler.await(over, settings.warmUpTimeout())) {
            log.warn("Warm-up ran out of time. The other regions will load when they are first read.");
        }
    }
}
