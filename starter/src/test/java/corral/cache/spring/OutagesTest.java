package corral.cache.spring;

import static org.assertj.core.api.Assertions.assertThat;

import feign.FeignException;
import feign.Request;
import feign.Response;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CancellationException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.http.HttpHeaders;
import org.springframework.web.reactive.function.client.WebClientResponseException;

class OutagesTest {

    private final Outages outages = new Outages(List.of(IllegalStateException.class));

    @ParameterizedTest
    @CsvSource({"500, true", "503, true", "522, true", "400, false", "403, false", "404, false", "429, false"})
    void aServersErrorIsAnOutageAndAClientsIsNot(int status, boolean outage) {
        Request request = Request.create(Request.HttpMethod.GET, "/", Map.of(), Request.Body.empty(), null);
        Response response = Response.builder().status(status).request(request).build();

        assertThat(outages.isOutage(FeignException.errorStatus("get", response)))
                .isEqualTo(outage);
        assertThat(outages.isOutage(WebClientResponseException.create(status, "", new HttpHeaders(), null, null)))
                .isEqualTo(outage);
    }

    @ParameterizedTest
    @CsvSource({"08006, true", "57014, true", "23505, false", ", false"})
    void soIsALostConnectionAndNotABrokenConstraint(String sqlState, boolean outage) {
        assertThat(outages.isOutage(new RuntimeException(new SQLException("", sqlState))))
                .isEqualTo(outage);
    }

    @Test
    void aHostsOwnTypeCountsWithItsSubclassesAndAsACause() {
        assertThat(outages.isOutage(new RuntimeException(new CancellationException())))
                .isTrue();
        assertThat(outages.isOutage(new IllegalArgumentException())).isFalse();
        assertThat(outages.isOutage(new SecurityException(new IllegalStateException())))
                .isFalse();
    }
}
