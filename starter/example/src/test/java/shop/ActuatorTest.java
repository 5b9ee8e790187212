package shop;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import org.junit.jupiter.api.Test;

/** What an operator of the shop sees and does. */
class ActuatorTest {

    @Test
    void anOperatorEvictsAKeyAndChangesATtl() throws Exception {
        try (Fleet fleet = new Fleet(true)) {
            Runnable read = () -> fleet.call(
                    "acme",
                    1,
                    Duration.ZERO,
                    shop -> shop.getBean(Catalog.class).price("cup"));
            read.run();
            read.run();
            assertThat(fleet.queries()).isEqualTo(1);

            send(fleet, "DELETE", "corral/prices/acme,cup", "");
            read.run();
            assertThat(fleet.queries()).isEqualTo(1);

            assertThat(send(fleet, "POST", "corral/prices", "{\"ttl\": \"5m\"}"))
                    .contains("\"ttl\":\"5m\"");
            assertThat(send(fleet, "GET", "caches", "")).contains("prices");
        }
    }

    @Test
    void theShopStaysUpWithoutRedis() throws Exception {
        try (Fleet fleet = new Fleet(true)) {
            fleet.stopRedis();

            assertThat(send(fleet, "GET", "health", "")).contains("\"corral\"").doesNotContain("DOWN");
        }
    }

    private static String send(Fleet fleet, String method, String path, String json)
            throws IOException, InterruptedException {
        String port = fleet.a.getEnvironment().getProperty("local.server.port");
        HttpRequest request = HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + port + "/actuator/" + path))
                .header("Content-Type", "application/json")
                .method(method, HttpRequest.BodyPublishers.ofString(json))
                .timeout(Duration.ofSeconds(30))
                .build();
        HttpResponse<String> response = HttpClient.newHttpClient().send(request, HttpResponse.BodyHandlers.ofString());
        assertThat(response.statusCode()).as(response.body()).isBetween(200, 204);
        return response.body();
    }
}
