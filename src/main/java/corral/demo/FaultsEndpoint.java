package corral.demo;

import corral.cache.CacheProperties;
import corral.cache.spring.SettingText;
import corral.prices.PricingSettings;
import java.time.Duration;
import java.time.Instant;
import java.util.UUID;
import org.springframework.boot.actuate.endpoint.InvalidEndpointRequestException;
import org.springframework.boot.actuate.endpoint.annotation.DeleteOperation;
import org.springframework.boot.actuate.endpoint.annotation.Endpoint;
import org.springframework.boot.actuate.endpoint.annotation.ReadOperation;
import org.springframework.boot.actuate.endpoint.annotation.Selector;
import org.springframework.boot.actuate.endpoint.annotation.WriteOperation;
import org.springframework.context.annotation.Profile;
import org.springframework.stereotype.Component;

/** The lab's hold on an instance: it starts faults here, and learns what to put back afterwards. */
@Component
@Profile("demo")
@Endpoint(id = "faults")
class FaultsEndpoint {

    static final Duration LONGEST = Duration.ofMinutes(2);

    enum Fault {
        KILL,
        SLOW
    }

    record Configured(String strategy, String ttl, double jitter, boolean guard) {}

    record Life(Instant startedAt, Configured configured) {}

    private final FaultyQuery query;
    private final Life life;

    FaultsEndpoint(FaultyQuery query, PricingSettings settings) {
        CacheProperties cache = settings.cache();
        this.query = query;
        this.life = new Life(
                Instant.now(),
                new Configured(cache.strategy(), SettingText.format(cache.ttl()), cache.jitter(), cache.guard()));
    }

    @ReadOperation
    Life life() {
        return life;
    }

    /** @param ticket the same for every instance, so that a kill takes only one of them */
    @WriteOperation
    void start(@Selector Fault fault, Duration duration, UUID ticket) {
        if (duration.isNegative() || duration.compareTo(LONGEST) > 0) {
            String reason = "duration must be at most " + SettingText.format(LONGEST);
            throw new InvalidEndpointRequestException(reason, reason);
        }
        switch (fault) {
            case KILL -> query.killWithin(duration, ticket.toString());
            case SLOW -> query.slowFor(duration);
        }
    }

    @DeleteOperation
    void clear() {
        query.clear();
    }
}
