package corral.prices;

import static java.nio.charset.StandardCharsets.UTF_8;

import corral.cache.Cache;
import corral.cache.UnavailableException;
import corral.postgres.Queries;
import java.io.IOException;
import java.math.BigDecimal;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Types;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.core.io.ClassPathResource;
import org.springframework.jdbc.core.RowMapper;
import org.springframework.jdbc.core.SqlParameterValue;
import org.springframework.stereotype.Component;
import tools.jackson.databind.json.JsonMapper;

/** The expensive thing: runs prices.sql and renders the response body. */
@Component
class PriceQuery implements Cache.Loader<Body> {

    private static final Logger log = LoggerFactory.getLogger(PriceQuery.class);

    private static final String BY_SPELLING = "region IN (:spellings)";
    private static final String BY_CLEANING_EACH_ROW =
            "lower(btrim(region::text, E' \\t\\r\\n') COLLATE \"C\") = :region";

    private record Row(Instant computedAt, Optional<Prices.Category> category) {}

    private final Queries queries;
    private final RegionQuery regions;
    private final LargeRegions largeRegions;
    private final JsonMapper json;
    private final String sql;
    private final Set<String> reported = ConcurrentHashMap.newKeySet();

    PriceQuery(Queries queries, SchemaCheck schema, RegionQuery regions, LargeRegions largeRegions, JsonMapper json)
            throws IOException {
        this.queries = queries;
        this.regions = regions;
        this.largeRegions = largeRegions;
        this.json = json;
        String text = new ClassPathResource("prices.sql", PriceQuery.class).getContentAsString(UTF_8);
        // As a number, a real that was stored as 1.01 is 1.00999999. Only its text gives back what was stored.
        if (schema.isReal("competitor_prices.competitor_price")) {
            text = text.replace("c.competitor_price", "c.competitor_price::text::numeric");
        }
        if (schema.isReal("order_items.qty")) {
            text = text.replace("o.qty", "o.qty::text::numeric");
        }
        this.sql = text;
    }

    /** Null if there is no such region. No failure is the client's doing, so each one counts as an outage. */
    @Override
    public @Nullable Body load(String region) {
        try {
            return prices(region)
                    .map(prices -> new Body(json.writeValueAsBytes(prices)))
                    .orElse(null);
        } catch (RuntimeException e) {
            throw new UnavailableException(UnavailableException.Reason.FAILED, e);
        }
    }

    Optional<Prices> prices(String region) {
        List<Row> rows = rows(region);
        // Only after Postgres has answered, so that in an outage no load waits for it twice.
        largeRegions.lookUpIfDue();
        List<Prices.Category> categories =
                rows.stream().flatMap(row -> row.category().stream()).toList();
        return rows.stream().findFirst().map(first -> new Prices(region, first.computedAt(), categories));
    }

    /** Small regions share a prepared statement, because planning is much of their cost. Others get their own plan. */
    private List<Row> rows(String region) {
        RowMapper<Row> mapper = (row, number) -> read(region, row);
        List<String> spellings = regions.spellings(region).orElse(null);
        if (spellings == null) {
            return queries.list(sql.replace(BY_SPELLING, BY_CLEANING_EACH_ROW), Map.of("region", region), mapper);
        }
        Set<String> large = largeRegions.spellings().orElse(null);
        if (large != null && spellings.stream().noneMatch(large::contains)) {
            return queries.listPrepared(sqlForAllBut(large), Map.of("spellings", spellings), mapper);
        }
        // With no stated type they take the column's, and so can use the index of a citext too.
        return queries.list(sql, Map.of("spellings", new SqlParameterValue(Types.OTHER, spellings)), mapper);
    }

    /**
     * Postgres reuses a plan if it costs no more than the statement's earlier plans did. One large region among those
     * would make a bad plan look cheap. So when a region turns out to be large, a new text starts a new statement.
     */
    private String sqlForAllBut(Set<String> large) {
        return sql + "-- For small regions, version " + large.hashCode();
    }

    private Row read(String region, ResultSet row) throws SQLException {
        Instant computedAt = row.getObject("computed_at", OffsetDateTime.class).toInstant();
        if (row.getBoolean("skipped_quote")) {
            reportOnce("quotes whose competitor_price", region);
        }
        if (row.getBoolean("skipped_line")) {
            reportOnce("units of order lines whose qty", region);
        }
        BigDecimal id = row.getBigDecimal("category");
        BigDecimal mean = row.getBigDecimal("market_price");
        if (mean != null && id == null) {
            reportOnce("products whose category_id", region);
        }
        if (mean == null || id == null) {
            return new Row(computedAt, Optional.empty());
        }
        return new Row(
                computedAt,
                Optional.of(new Prices.Category(
                        id, mean, row.getBigDecimal("median"), row.getBigDecimal("demand_last_hour"))));
    }

    private void reportOnce(String what, String region) {
        if (reported.add(what)) {
            log.warn("Prices leave out the {} is NULL or not a finite number, first seen in region {}", what, region);
        }
    }
}
