package corral.lab;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import corral.support.FleetTest;
import corral.support.Ports;
import corral.support.Programs;
import corral.support.Service;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.jdbc.autoconfigure.DataSourceAutoConfiguration;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.cache.annotation.EnableCaching;
import org.springframework.context.ConfigurableApplicationContext;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** Runs both dashboards' queries on the real Prometheus, which scrapes the pricing service and a starter's user. */
class DashboardsTest extends FleetTest {

    private final JsonNode pricing = JsonMapper.shared().readTree(Path.of("grafana/dashboards/stampede.json"));
    private final JsonNode starter = JsonMapper.shared().readTree(Path.of("grafana/starter-dashboard.json"));

    /** A service that has added the starter, and changed none of its settings. */
    @EnableAutoConfiguration(exclude = DataSourceAutoConfiguration.class)
    @EnableCaching
    static class Host {

        @Cacheable("reports")
        public String report(long id) {
            return "report " + id;
        }
    }

    private record Address(int port, int managementPort) implements Service {}

    @Test
    void everyQueryReturnsData() throws IOException {
        Path program = Programs.require("prometheus");
        int port = Ports.free();
        Instant from = Instant.now();
        try (Prometheus prometheus = Prometheus.start(program, List.of(a, b, new Address(port, port)));
                ConfigurableApplicationContext host = startHost(port)) {
            await().atMost(Duration.ofMinutes(1))
                    .pollInterval(Duration.ofMillis(500))
                    .ignoreExceptions()
                    .untilAsserted(() -> {
                        missAndHit(host.getBean(Host.class));
                        assertThat(pricing.findValuesAsString("expr"))
                                .isNotEmpty()
                                .allSatisfy(query -> assertThat(seriesWithData(prometheus, query, from))
                                        .isNotEmpty());
                        assertThat(starter.findValuesAsString("expr"))
                                .isNotEmpty()
                                .allSatisfy(query -> assertThat(
                                                seriesWithData(prometheus, query.replace("$cache", "reports"), from))
                                        .isNotEmpty()
                                        .allMatch(series -> series.at("/metric/cache")
                                                .asString("")
                                                .equals("reports")));
                    });

            String menu = starter.at("/templating/list/1/query").asString();
            String values = menu.replaceFirst("label_values\\((\\w+), (\\w+)\\)", "label/$2/values?match%5B%5D=$1");
            assertThat(prometheus.api(values).valueStream().map(JsonNode::asString))
                    .containsExactly("reports");
        }
    }

    @Test
    void everyPanelOfTheStartersHasADescriptionAndAUnitAndFollowsTheMenus() {
        assertThat(starter.get("panels")).isNotEmpty().allSatisfy(panel -> {
            assertThat(panel.path("description").asString()).isNotBlank();
            assertThat(panel.at("/fieldConfig/defaults/unit").asString()).isNotBlank();
            assertThat(panel.at("/datasource/uid").asString()).isEqualTo("${datasource}");
            assertThat(panel.findValuesAsString("expr")).allMatch(query -> query.contains("cache=~\"$cache\""));
        });
    }

    private void missAndHit(Host host) {
        long id = System.nanoTime();
        a.invalidate(region);
        for (int i = 0; i < 2; i++) {
            a.get(region);
            host.report(id);
        }
    }

    private static Stream<JsonNode> seriesWithData(Prometheus prometheus, String query, Instant from) {
        return prometheus
                .range(query, from, Instant.now())
                .valueStream()
                .filter(series -> series.get("values")
                        .valueStream()
                        .anyMatch(point -> !point.get(1).asString().equals("NaN")));
    }

    private static ConfigurableApplicationContext startHost(int port) {
        List<String> arguments = new ArrayList<>(redisServer.arguments());
        arguments.addAll(List.of(
                "--spring.config.name=none",
                "--spring.application.name=host",
                "--spring.main.banner-mode=off",
                "--server.address=127.0.0.1",
                "--server.port=" + port,
                "--management.endpoints.web.exposure.include=prometheus"));
        return SpringApplication.run(Host.class, arguments.toArray(String[]::new));
    }
}
