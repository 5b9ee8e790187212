package corral.prices;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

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
import org.springframework.jdbc.core.SqlParameterValue;
import org.springframework.stereotype.Component;
import tools.jackson.databind.json.JsonMapper;

/** The expensive thing: runs prices.sql and renders the response body. */
@Component
class PriceQuery implements Cache.Loader<Body> {

    private static final Logger log = LoggerFactory.getLogger(PriceQuery.class);

    private record Row(Instant computedAt, Optional<Prices.Category> category) {}

    private final Queries queries;
    private final RegionQuery regions;
    private final JsonMapper json;
    private final String sql;
    private final Set<String> reported = ConcurrentHashMap.newKeySet();

    PriceQuery(Queries queries, SchemaCheck schema, RegionQuery regions, JsonMapper json) throws IOException {
        this.queries = queries;
        this.regions = regions;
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
        Optional<List<String>> spellings = regions.spellings(region);
        Map<String, Object> parameters = Map.of(
                "region", region, "spellings", array(spellings.orElse(List.of())), "cleanEachRow", spellings.isEmpty());
        List<Row> rows = queries.list(sql, parameters, (row, number) -> read(region, row));
        List<Prices.Category> categories =
                rows.stream().flatMap(row -> row.category().stream()).toList();
        return rows.stream().findFirst().map(first -> new Prices(region, first.computedAt(), categories));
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

    /** An array with no stated type. Postgres gives it the column's, and so can use the index of a char(2) too. */
    private static SqlParameterValue array(List<String> texts) {
        return new SqlParameterValue(
                Types.OTHER,
                texts.stream()
                        .map(text -> '"' + text.replace("\\", "\\\\").replace("\"", "\\\"") + '"')
                        .collect(joining(",", "{", "}")));
    }
}
