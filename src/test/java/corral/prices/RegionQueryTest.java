package corral.prices;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.base.Ticker;
import corral.postgres.Queries;
import corral.support.Database;
import corral.support.PostgresServer;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.jdbc.core.JdbcTemplate;

class RegionQueryTest {

    private static final Database database = PostgresServer.shared().createDatabase();

    private final JdbcTemplate jdbc = database.jdbc();
    private final List<Duration> fullScans = new ArrayList<>();
    private Duration now = Duration.ZERO;
    private RegionQuery query;

    @BeforeEach
    void create() throws IOException {
        jdbc.execute("""
                DROP SCHEMA public CASCADE; CREATE SCHEMA public;
                CREATE TABLE article (market text); CREATE VIEW products AS SELECT market AS region FROM article""");
        query = new RegionQuery(Queries.on(jdbc.getDataSource(), Duration.ofSeconds(30)), new Ticker() {
            @Override
            public long read() {
                return now.toNanos();
            }
        });
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "CREATE INDEX ON article (market)"})
    @ExtendWith(OutputCaptureExtension.class)
    void regionsAreListedAsCodesAndTheRestAreLoggedOnce(String index, CapturedOutput log) {
        jdbc.execute("""
                INSERT INTO article VALUES ('us'), ('EU'), ('eu '), ('New Zealand'), (E'a\\nb'), (NULL);""" + index);

        assertThat(list()).containsExactly("eu", "us");
        assertThat(list()).containsExactly("eu", "us");

        assertThat(log.toString()).containsOnlyOnce("'New Zealand', 'a?b', NULL");
        assertThat(fullScans).hasSize(index.isEmpty() ? 2 : 0);
    }

    @Test
    void aNewIndexIsFoundWithinAMinuteAndANewSpellingAtOnceIfLookingIsCheap() {
        assertThat(query.spellings("eu")).isEmpty();

        jdbc.execute("CREATE INDEX ON article (market)");
        now = now.plusMinutes(1);
        assertThat(query.spellings("eu")).contains(List.of("eu", "EU"));

        jdbc.execute("INSERT INTO article VALUES ('Eu')");
        assertThat(query.spellings("eu")).contains(List.of("eu", "EU", "Eu"));
    }

    private List<String> list() {
        return query.list(fullScans::add).codes();
    }
}
