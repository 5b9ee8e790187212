package corral.production;

import static org.assertj.core.api.Assertions.assertThat;

import corral.support.Connection;
import corral.support.Connection.Reply;
import corral.support.FleetTest;
import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;

/** Bodies that are too large, malformed or unfinished, on both ports. */
@ExtendWith(OutputCaptureExtension.class)
class RequestBodyTest extends FleetTest {

    private static final String SWITCH = "POST /actuator/pricecache";
    private static final String JSON = "Content-Type: application/json";
    private static final String CHUNKED = "Transfer-Encoding: chunked";
    private static final String FIFTY_MB = "Content-Length: 50000000";
    private static final List<String> TYPES = List.of(
            JSON, "Content-Type: application/x-www-form-urlencoded", "Content-Type: multipart/form-data; boundary=b");

    @AfterEach
    void noStackTraceIsLogged(CapturedOutput log) {
        assertThat(log.toString()).doesNotContain("\tat ");
    }

    /** None of these bodies is ever finished, so an answer shows that the service did not wait to hold it. */
    @ParameterizedTest
    @ValueSource(strings = {"PUT /prices/eu", "POST /prices/eu", "GET /prices/eu", SWITCH})
    void aLargeBodyIsRefusedBeforeItArrives(String request) throws IOException {
        for (String type : TYPES) {
            try (Connection declared = connect(request).request(request, type, FIFTY_MB);
                    Connection asking = connect(request).request(request, type, FIFTY_MB, "Expect: 100-continue");
                    Connection chunked = connect(request).request(request, type, CHUNKED)) {
                chunked.send(chunk(" ".repeat(8193)));

                for (Connection connection : List.of(declared, asking, chunked)) {
                    assertProblem(connection.reply(), 413, "at most 8 KB");
                }
            }
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"PUT /prices/eu", SWITCH})
    void aClientThatSendsEverythingBeforeItReadsStillGetsTheRefusal(String request) throws IOException {
        try (Connection connection = connect(request).request(request, TYPES.get(1), FIFTY_MB)) {
            String megabyte = "a".repeat(1_000_000);
            for (int sent = 0; sent < 50; sent++) {
                connection.send(megabyte);
            }
            assertProblem(connection.reply(), 413, "at most 8 KB");
        }
    }

    @ParameterizedTest
    @CsvSource({
        "PUT /prices/eu, 405",
        "POST /prices/eu, 405",
        "PATCH /prices, 405",
        "POST /readyz, 405",
        "PUT /actuator/pricecache, 405",
        "POST /actuator/pricecache, 415"
    })
    void aMalformedFormIsNeverParsed(String request, int status) throws IOException {
        for (String type : TYPES.subList(1, 3)) {
            try (Connection connection = connect(request).request(request, type, "Content-Length: 6")) {
                assertProblem(connection.send("a=100%").reply(), status, "");
            }
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"GET /readyz?a=100%", "GET /actuator/pricecache?a=100%"})
    void aMalformedQueryIsRefused(String request) throws IOException {
        try (Connection connection = connect(request).request(request)) {
            assertProblem(connection.reply(), 400, "malformed");
        }
    }

    @Test
    void aBodyThatStopsOrBreaksIsRefused() throws IOException {
        try (Connection prices = new Connection(a.port()).request("PUT /prices/eu", JSON, "Content-Length: 9");
                Connection stopped = connect(SWITCH).request(SWITCH, JSON, CHUNKED);
                Connection broken = connect(SWITCH).request(SWITCH, JSON, CHUNKED)) {
            stopped.send(chunk("{"));

            assertProblem(broken.send("no size\r\n").reply(), 400, "malformed");
            assertProblem(stopped.reply(), 408, "within 3 s");
            assertProblem(prices.reply(), 408, "within 3 s");
        }
    }

    @Test
    void aSmallBodyWorksInChunksAfterAskingToContinueAndAtTheLimit() throws IOException {
        try (Connection connection = connect(SWITCH)) {
            connection.request(SWITCH, JSON, CHUNKED, "Expect: 100-continue");
            assertThat(connection.reply().status()).isEqualTo(100);
            connection.send(chunk("{\"ttl\":") + chunk("\"7s\"}") + chunk(""));
            assertThat(connection.reply().body()).contains("\"ttl\":\"7s\"");

            connection.request(SWITCH, JSON, "Content-Length: 8192").send("%8192s".formatted("{\"ttl\":\"8s\"}"));
            assertThat(connection.reply().body()).contains("\"ttl\":\"8s\"");
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            GET /prices/LONG                 |                 | 400 | 1 to 64 characters
            GET /LONG                        |                 | 404 | nothing at this path
            LONG /prices/eu                  |                 | 405 | not supported
            DELETE /actuator/pricecache/LONG |                 | 400 | 1 to 64 characters
            POST /actuator/pricecache        | {"LONG":1}      | 400 | is not a setting
            POST /actuator/pricecache        | {"ttl":"LONG"}  | 400 | ttl cannot be
            """)
    void noErrorRepeatsALongValue(String request, String json, int status, String cause) throws IOException {
        String value = "x".repeat(5000);
        String body = json == null ? "" : json.replace("LONG", value);
        try (Connection connection = connect(request)) {
            connection.request(request.replace("LONG", value), JSON, "Content-Length: " + body.length());
            Reply reply = connection.send(body).reply();

            assertProblem(reply, status, cause);
            assertThat(reply.head().length() + reply.body().length()).isLessThan(1000);
        }
    }

    private static Connection connect(String request) throws IOException {
        return new Connection(request.contains("/actuator") ? a.managementPort() : a.port());
    }

    private static String chunk(String text) {
        return Integer.toHexString(text.length()) + "\r\n" + text + "\r\n";
    }

    private static void assertProblem(Reply reply, int status, String cause) {
        assertThat(reply.status()).as(reply.body()).isEqualTo(status);
        assertThat(reply.head()).contains("application/problem+json", "Cache-Control: no-store");
        assertThat(reply.body()).contains(cause);
    }
}
