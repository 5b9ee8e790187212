package corral.lab;

import com.fasterxml.jackson.annotation.JsonUnwrapped;
import java.net.URI;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.springframework.http.MediaType;
import org.springframework.http.client.SimpleClientHttpRequestFactory;
import org.springframework.web.client.HttpServerErrorException;
import org.springframework.web.client.RestClient;
import org.springframework.web.client.RestClientException;

/** The management port of one service instance. */
final class Instance {

    /** @param startedAt changes when the instance restarts */
    record Life(String startedAt, Settings configured) {}

    record Cache(@JsonUnwrapped Settings settings, List<String> strategies) {}

    record Status(Life life, Cache cache) {}

    private final String name;
    private final RestClient actuator;

    Instance(URI address) {
        SimpleClientHttpRequestFactory http = new SimpleClientHttpRequestFactory();
        http.setConnectTimeout(Duration.ofMillis(500));
        http.setReadTimeout(Duration.ofSeconds(5));
        this.name = address.getAuthority();
        this.actuator = RestClient.builder()
                .requestFactory(http)
                .baseUrl(address.resolve("/actuator"))
                .build();
    }

    String name() {
        return name;
    }

    /** Empty while the instance is dead or still starting. */
    Optional<Status> status() {
        try {
            actuator.get().uri("/health/readiness").retrieve().toBodilessEntity();
            return Optional.of(new Status(get("/faults", Life.class), get("/pricecache", Cache.class)));
        } catch (RestClientException notReady) {
            return Optional.empty();
        }
    }

    /** Returns all the settings now in force, as the service spells them. */
    Settings apply(Settings change) {
        return Objects.requireNonNull(post("/pricecache", change).body(Settings.class));
    }

    /** False if the instance asks to be sent it again. */
    boolean invalidate(String region) {
        try {
            actuator.delete().uri("/pricecache/{region}", region).retrieve().toBodilessEntity();
            return true;
        } catch (HttpServerErrorException.ServiceUnavailable notRecorded) {
            return false;
        }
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
