package corral.support;

import corral.support.Http.Reply;
import java.util.Arrays;
import java.util.concurrent.CompletableFuture;

/** A running instance, as its clients and its operator see it. */
public interface Service {

    int port();

    int managementPort();

    default Reply get(String region) {
        return getLater(region).join();
    }

    default CompletableFuture<Reply> getLater(String region) {
        return Http.send("GET", port(), "/prices/" + region, "");
    }

    default Reply invalidate(String region) {
        return Http.send("DELETE", managementPort(), "/actuator/pricecache/" + region, "")
                .join();
    }

    default Reply set(String json) {
        return Http.send("POST", managementPort(), "/actuator/pricecache", json, "Content-Type", "application/json")
                .join();
    }

    default Reply actuator(String path) {
        return Http.get(managementPort(), "/actuator/" + path);
    }

    default boolean isReady() {
        return actuator("health/readiness").status() == 200;
    }

    /** What the health details say of {@code redis} or {@code postgres}. */
    default String health(String detail) {
        return actuator("health")
                .json()
                .at("/components/pricecache/details/" + detail)
                .asString();
    }

    /** The sum of the scraped series with this name whose labels hold all of these fragments. */
    default double metric(String name, String... labels) {
        return actuator("prometheus")
                .body()
                .lines()
                .filter(line -> line.startsWith(name + "{") || line.startsWith(name + " "))
                .filter(line -> Arrays.stream(labels).allMatch(line::contains))
                .mapToDouble(line -> Double.parseDouble(line.substring(line.lastIndexOf(' ') + 1)))
                .sum();
    }
}
