package corral.lab;

import com.fasterxml.jackson.annotation.JsonUnwrapped;
import java.net.URI;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.springframework.http.MediaType;
import org.springframework.http.client.SimpleClientHttpRequestFactory;
import org.springframework.web.client.HttpServerErrorException;
import org.springframework.web.client.RestClient;

/** The management port of one service instance. Each call throws {@code RestClientException} if it fails. */
final class Instance {

    /** @param startedAt changes when the instance restarts */
    record Life(String startedAt, Settings configured) {}

    record Cache(@JsonUnwrapped Settings settings, List<String> strategies) {}

    private final String name;
    private final RestClient actuator;

    Instance(URI address, Duration timeout) {
        SimpleClientHttpRequestFactory http = new SimpleClientHttpRequestFactory();
        http.setConnectTimeout(timeout);
        http.setReadTimeout(timeout);
        this.name = address.getAuthority();
        this.actuator = RestClient.builder()
                .requestFactory(http)
                .baseUrl(address.resolve("/actuator"))
                .build();
    }

    String name() {
        return name;
    }

    boolean isReady() {
        try {
            actuator.get().uri("/health/readiness").retrieve().toBodilessEntity();
            return true;
        } catch (HttpServerErrorException.ServiceUnavailable notReady) {
            return false;
        }
    }

    Life life() {
        return get("/faults", Life.class);
    }

    Cache cache() {
        return get("/pricecache", Cache.class);
    }

    /** Returns all the settings now in force, as the service spells them. */
    Settings apply(Settings change) {
        return Objects.requireNonNull(post("/pricecache", change).body(Settings.class));
    }

    void invalidate(String region) {
        actuator.delete().uri("/pricecache/{region}", region).retrieve().toBodilessEntity();
    }

    void invalidateAll() {
        actuator.delete().uri("/pricecache").retrieve().toBodilessEntity();
    }

    void refreshAll() {
        post("/pricecache/*", Map.of()).toBodilessEntity();
    }

    void startFault(String fault, Duration duration, String ticket) {
        post("/faults/" + fault, Map.of("duration", duration.toMillis() + "ms", "ticket", ticket))
                .toBodilessEntity();
    }

    void clearFaults() {
        actuator.delete().uri("/faults").retrieve().toBodilessEntity();
    }

    private <T> T get(String path, Class<T> type) {
        return Objects.requireNonNull(actuator.get().uri(path).retrieve().body(type));
    }

    private RestClient.ResponseSpec post(String path, Object body) {
        return actuator.post()
                .uri(path)
                .contentType(MediaType.APPLICATION_JSON)
                .body(body)
                .retrieve();
    }
}
