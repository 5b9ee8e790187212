package corral.production;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import com.google.common.io.Closer;
import corral.support.Connection;
import corral.support.Eventually;
import corral.support.FleetTest;
import corral.support.Http;
import corral.support.Instance;
import corral.support.Member;
import corral.support.Ports;
import corral.support.PostgresServer;
import corral.support.TcpProxy;
import java.io.EOFException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;

/** What an instance shows without the demo profile. */
class SafeDefaultsTest extends FleetTest {

    @ParameterizedTest
    @ValueSource(
            strings = {
                "/",
                "/error",
                "/actuator",
                "/actuator/health",
                "/actuator/pricecache",
                "/api/state",
                "/index.html",
                "/lab/index.html",
                "/webjars/uplot/1.6.30/dist/uPlot.min.css",
                "/swagger-ui.html"
            })
    void thePublicPortHasNothingButPrices(String path) {
        assertThat(Http.get(a.port(), path).status()).isEqualTo(404);
    }

    @Test
    void theManagementPortIsOnLoopbackAndHasNoFaultSwitches() {
        var context = a.instance().context();

        assertThat(context.getEnvironment().getProperty("management.server.address"))
                .isEqualTo("127.0.0.1");
        assertThat(a.actuator("").json().get("_links").propertyNames())
                .containsExactlyInAnyOrder(
                        "self", "health", "health-path", "prometheus", "pricecache", "pricecache-region");
        assertThat(context.getBeansOfType(Object.class).values())
                .noneMatch(bean -> bean.getClass().getName().matches("corral\\.(demo|lab)\\..*"));
    }

    @ParameterizedTest
    @ValueSource(strings = {"/livez", "/readyz", "/readyz/"})
    void theProbesAreOnThePublicPortAndShowNoDetails(String path) {
        Http.Reply reply = Http.get(a.port(), path);

        assertThat(reply.body()).isEqualTo("{\"status\":\"UP\"}");
        assertThat(reply.header("Cache-Control")).isEqualTo("no-store");
    }

    /** Without the limit, a few thousand requests at once fill a 256 MB heap. */
    @Test
    void idleConnectionsMakeWayForANewClientOnBothPorts() throws IOException {
        try (Closer connections = Closer.create()) {
            Connection used = connections.register(new Connection(c.port()));
            assertThat(used.request("GET /prices").reply().status()).isEqualTo(200);
            Connection unfinished = connections.register(new Connection(c.managementPort()));
            unfinished.send("GET /actu");
            for (int open = 1; open < 2000; open++) {
                connections.register(new Connection(c.port()));
                connections.register(new Connection(c.managementPort()));
            }

            Connection reader = connections.register(new Connection(c.port()));
            Connection operator = connections.register(new Connection(c.managementPort()));

            assertThat(reader.request("GET /prices/" + region).reply().status()).isEqualTo(200);
            assertThat(operator.request("GET /actuator/health").reply().status())
                    .isEqualTo(200);
            assertThatExceptionOfType(EOFException.class).isThrownBy(used::reply);
            assertThatExceptionOfType(EOFException.class).isThrownBy(unfinished::reply);
        }
    }

    @Test
    void theManualsReadOnlySettingLeavesScrapesAndClosesEverySwitch() throws IOException {
        String setting = "--management.endpoints.access.max-permitted=read-only";
        assertThat(Files.readString(Path.of("docs/metrics.md"))).contains(setting);
        try (Member member = newMember(Duration.ZERO).start(setting)) {
            assertThat(member.metric("pricing_cache_strategy", "layered")).isEqualTo(1);
            assertThat(member.set("{\"strategy\":\"ttl\"}").status()).isEqualTo(405);
            assertThat(member.invalidate(region).status()).isIn(404, 405);
            assertThat(member.metric("pricing_cache_invalidations_total")).isZero();
            assertThat(member.actuator("pricecache").body()).contains("\"strategy\":\"layered\"");
        }
    }

    @Test
    void anEmptyDatabaseGetsTablesAndNoRows() {
        var database = PostgresServer.shared().createDatabase();
        try (Instance service = new Instance().with(database.arguments()).with(redisServer.arguments())) {
            assertThat(service.start().get("").body()).isEqualTo("{\"regions\":[]}");
        }
    }

    @Test
    @ExtendWith(OutputCaptureExtension.class)
    void noPasswordShowsInALogAnErrorOrTheActuator(CapturedOutput log) {
        var admin = catalog.database();
        String cold = catalog.newRegion();
        catalog.jdbc().execute("CREATE ROLE shop LOGIN SUPERUSER PASSWORD 'postgres-secret'");
        try (Node locked = Node.start(Ports.free(), "");
                TcpProxy postgres = new TcpProxy(admin.host(), admin.port());
                Instance service = new Instance()) {
            service.with(
                            "--logging.level.root=info",
                            "--spring.datasource.url=" + admin.through(postgres).url() + "?password=postgres-secret",
                            "--spring.datasource.username=shop",
                            "--spring.data.redis.url=redis://default:wrong-secret@127.0.0.1:" + locked.port())
                    .start();
            assertThat(service.get(region).price()).isEqualTo(1);
            Eventually.until(() -> service.health("redis").equals("unreachable"));
            postgres.cut();

            List<Http.Reply> replies = List.of(
                    service.get(cold),
                    service.invalidate(region),
                    service.actuator("health"),
                    service.actuator("pricecache"),
                    service.actuator("prometheus"));

            assertThat(replies).extracting(Http.Reply::status).containsExactly(503, 503, 200, 200, 200);
            assertThat(replies).noneMatch(reply -> reply.body().contains("secret"));
            assertThat(log.toString())
                    .contains("WRONGPASS", "cache 'prices' is failing")
                    .doesNotContain("secret");
        }
    }
}
