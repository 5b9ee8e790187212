package corral.prices;

import static corral.cache.Durations.format;
import static java.util.stream.Collectors.joining;

import corral.cache.Cache;
import corral.cache.CacheProperties;
import corral.cache.InvalidSettingException;
import corral.cache.Settings;
import corral.cache.Switchboard;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.actuate.endpoint.annotation.DeleteOperation;
import org.springframework.boot.actuate.endpoint.annotation.Endpoint;
import org.springframework.boot.actuate.endpoint.annotation.ReadOperation;
import org.springframework.boot.actuate.endpoint.annotation.Selector;
import org.springframework.boot.actuate.endpoint.annotation.WriteOperation;
import org.springframework.boot.convert.DurationStyle;
import org.springframework.core.convert.ConversionException;
import org.springframework.core.convert.support.DefaultConversionService;
import org.springframework.stereotype.Component;

/** Shows and switches this instance's settings, and invalidates a region for the fleet. */
@Component
@Endpoint(id = "pricecache")
class PriceCacheEndpoint {

    record View(
            String strategy,
            String ttl,
            double jitter,
            boolean guard,
            String staleWhileRevalidate,
            String staleIfError,
            List<String> strategies) {}

    private final Cache cache;
    private final KnownRegions regions;
    private final Switchboard switchboard;
    private final CacheProperties properties;

    PriceCacheEndpoint(Cache cache, KnownRegions regions, Switchboard switchboard, CacheProperties properties) {
        this.cache = cache;
        this.regions = regions;
        this.switchboard = switchboard;
        this.properties = properties;
    }

    @ReadOperation
    View show() {
        Settings settings = switchboard.settings();
        return new View(
                settings.strategy().name(),
                format(settings.ttl()),
                settings.jitter(),
                settings.guard(),
                format(properties.staleWhileRevalidate()),
                format(properties.staleIfError()),
                switchboard.names());
    }

    @WriteOperation
    View change(@Nullable String strategy, @Nullable String ttl, @Nullable String jitter, @Nullable String guard) {
        switchboard.change(now -> logged(
                now,
                new Settings(
                        strategy == null ? now.strategy() : switchboard.named(strategy),
                        ttl == null
                                ? now.ttl()
                                : parse("ttl", ttl, PriceCacheEndpoint::duration, "a duration such as 10s"),
                        jitter == null ? now.jitter() : parse("jitter", jitter, Double::valueOf, "a share such as 0.1"),
                        guard == null
                                ? now.guard()
                                : parse("guard", guard, PriceCacheEndpoint::flag, "true or false"))));
        return show();
    }

    @DeleteOperation
    void invalidate(@Selector String region) {
        Region parsed = new Region(region);
        if (regions.rulesOutNow(parsed)) {
            throw parsed.notFound();
        }
        cache.invalidate(parsed.code());
    }

    private static Settings logged(Settings from, Settings to) {
        String changes = Stream.of(
                        difference(
                                "strategy",
                                from.strategy().name(),
                                to.strategy().name()),
                        difference("ttl", format(from.ttl()), format(to.ttl())),
                        difference("jitter", from.jitter(), to.jitter()),
                        difference("guard", from.guard(), to.guard()))
                .flatMap(Optional::stream)
                .collect(joining(", "));
        if (!changes.isEmpty()) {
            SwitchLog.switched(changes);
        }
        return to;
    }

    private static <T> T parse(String name, String text, Function<String, @Nullable T> parser, String choices) {
        try {
            T value = parser.apply(text.strip());
            if (value != null) {
                return value;
            }
        } catch (IllegalArgumentException | ConversionException malformed) {
            // Reported below, in the setting's own terms.
        }
        throw new InvalidSettingException(name, text, choices);
    }

    private static Optional<String> difference(String name, Object from, Object to) {
        return from.equals(to) ? Optional.empty() : Optional.of(name + " from " + from + " to " + to);
    }

    private static Duration duration(String text) {
        return DurationStyle.detectAndParse(text, ChronoUnit.SECONDS);
    }

    private static @Nullable Boolean flag(String text) {
        return DefaultConversionService.getSharedInstance().convert(text, Boolean.class);
    }
}
