package corral.lab;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import corral.support.Child;
import corral.support.Http;
import corral.support.Ports;
import corral.support.Service;
import java.io.IOException;
import java.net.URLEncoder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import tools.jackson.databind.JsonNode;

/** The real Prometheus on the configuration that compose ships, with only the addresses changed. */
record Prometheus(Child child, int port) implements AutoCloseable {

    static Prometheus start(Path program, List<? extends Service> instances) throws IOException {
        Path shipped = Path.of("grafana/prometheus");
        String configuration = Files.readString(shipped.resolve("prometheus.yml"));
        for (int i = 0; i < instances.size(); i++) {
            configuration = configuration.replace(
                    "pricing-" + (i + 1) + ":8081",
                    "127.0.0.1:" + instances.get(i).managementPort());
        }
        Path folder = Child.scratchFolder();
        Files.writeString(folder.resolve("prometheus.yml"), configuration);
        Files.copy(shipped.resolve("alerts.yml"), folder.resolve("alerts.yml"));
        int port = Ports.free();
        List<String> command = List.of(
                program.toString(),
                "--config.file=prometheus.yml",
                "--storage.tsdb.path=data",
                "--web.listen-address=127.0.0.1:" + port);
        return new Prometheus(new Child(folder, command), port);
    }

    /** The series that Grafana would get for a panel's query, at a step of one second. */
    JsonNode range(String query, Instant from, Instant to) {
        return api("query_range?step=1&start=%d&end=%d&query=%s"
                        .formatted(
                                from.getEpochSecond(),
                                to.getEpochSecond(),
                                URLEncoder.encode(query.replace("$__rate_interval", "4s"), UTF_8)))
                .get("result");
    }

    JsonNode api(String path) {
        Http.Reply reply = Http.get(port, "/api/v1/" + path);
        assertThat(reply.status()).as(reply.body()).isEqualTo(200);
        return reply.json().get("data");
    }

    @Override
    public void close() {
        child.close();
    }
}
