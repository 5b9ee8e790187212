package corral.prices;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.Stopwatch;
import com.google.common.base.Ticker;
import corral.postgres.Queries;
import java.io.IOException;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.core.io.ClassPathResource;
import org.springframework.dao.DataAccessException;
import org.springframework.stereotype.Component;

/** Learns from Postgres's statistics which regions have too many products to share a plan with the others. */
@Component
class LargeRegions {

    private static final Logger log = LoggerFactory.getLogger(LargeRegions.class);

    /** Above this, planning is a small part of what a query costs. */
    private static final int MOST_PRODUCTS_IN_A_SMALL_REGION = 100;

    private static final Duration LOOKUP_LIFE = Duration.ofMinutes(1);

    private record Lookup(Optional<Set<String>> spellings, Stopwatch age) {

        boolean isRecent() {
            return age.elapsed().compareTo(LOOKUP_LIFE) < 0;
        }
    }

    private final Queries queries;
    private final Ticker ticker;
    private final String sql;
    private final AtomicReference<@Nullable Lookup> latest = new AtomicReference<>();

    @Autowired
    LargeRegions(Queries queries) throws IOException {
        this(queries, Ticker.systemTicker());
    }

    LargeRegions(Queries queries, Ticker ticker) throws IOException {
        this.queries = queries;
        this.ticker = ticker;
        this.sql = new ClassPathResource("large-regions.sql", LargeRegions.class).getContentAsString(UTF_8);
    }

    /** The large regions as the table spells them. Empty if there are no recent statistics, so any may be large. */
    Optional<Set<String>> spellings() {
        return Optional.ofNullable(latest.get()).filter(Lookup::isRecent).flatMap(Lookup::spellings);
    }

    /** One caller a minute asks Postgres, and nobody waits for that caller. A failure counts as no statistics. */
    void lookUpIfDue() {
        Lookup before = latest.get();
        if (before != null && before.isRecent()) {
            return;
        }
        Stopwatch age = Stopwatch.createStarted(ticker);
        if (!latest.compareAndSet(before, new Lookup(Optional.empty(), age))) {
            return;
        }
        try {
            List<Set<String>> rows =
                    queries.list(sql, Map.of("most", MOST_PRODUCTS_IN_A_SMALL_REGION), (row, number) -> read(row));
            latest.set(new Lookup(rows.stream().findFirst(), age));
        } catch (DataAccessException e) {
            log.debug("The statistics cannot be read, so for a minute every price query is planned afresh", e);
        }
    }

    private static Set<String> read(ResultSet row) throws SQLException {
        return Set.copyOf(List.of((String[]) row.getArray(1).getArray()));
    }
}
