package corral.lab;

import java.net.URI;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.ConfigurationProperties;

/**
 * What the lab drives, and how hard. No request can name a target: these are the only ones.
 *
 * @param prices where price requests go: the proxy in front of the fleet
 * @param instances the management address of each instance
 * @param hosts the names under which the console may be opened
 * @param rate requests per second for the hot region, in steady traffic and on the tour; 0 sizes it to the machine
 * @param deadline how long a client waits for a price. A call to a management port gets half of it
 * @param welcome what the log ends with
 */
@ConfigurationProperties("lab")
record LabProperties(
        URI prices,
        List<URI> instances,
        List<String> hosts,
        int rate,
        Duration deadline,
        Pace tour,
        Links links,
        String welcome) {

    LabProperties {
        if (rate == 0) {
            // A herd grows exponentially with requests per core. This many hurts, yet clears before the next expiry.
            rate = Math.min(200, 10 * Runtime.getRuntime().availableProcessors());
        }
        if (rate < 1 || rate > Traffic.MAX_RATE) {
            throw new IllegalArgumentException("lab.rate must be 1 to " + Traffic.MAX_RATE + " requests per second");
        }
    }

    /**
     * @param scene how long each scene of the tour is measured
     * @param ttl the TTL on the tour, short so that a scene holds several expiries
     */
    record Pace(Duration scene, Duration ttl) {}

    /**
     * What the console links to, as the user's browser reaches it.
     *
     * @param grafana null where there is none
     */
    record Links(URI prices, @Nullable URI grafana) {}
}
