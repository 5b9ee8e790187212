package corral.prices;

import static java.nio.charset.StandardCharsets.UTF_8;

import corral.cache.Loader;
import corral.cache.Value;
import java.io.IOException;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.springframework.core.io.ClassPathResource;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.stereotype.Component;
import tools.jackson.databind.json.JsonMapper;

/** The expensive thing: runs prices.sql and renders the response body. */
@Component
class PriceQuery implements Loader {

    private final JdbcClient jdbc;
    private final JsonMapper json;
    private final String sql;

    PriceQuery(JdbcClient jdbc, JsonMapper json) throws IOException {
        this.jdbc = jdbc;
        this.json = json;
        this.sql = new ClassPathResource("prices.sql", PriceQuery.class).getContentAsString(UTF_8);
    }

    @Override
    public Optional<Value> load(String region) {
        return prices(region).map(prices -> new Value(json.writeValueAsString(prices)));
    }

    Optional<Prices> prices(String region) {
        return jdbc.sql(sql).param("region", region).query((ResultSet rows) -> read(region, rows));
    }

    private static Optional<Prices> read(String region, ResultSet rows) throws SQLException {
        if (!rows.next()) {
            return Optional.empty();
        }
        Instant computedAt = rows.getTimestamp("computed_at").toInstant();
        List<Prices.Category> categories = new ArrayList<>();
        do {
            if (rows.getObject("category_id") != null) {
                categories.add(new Prices.Category(
                        rows.getLong("category_id"),
                        rows.getBigDecimal("market_price"),
                        rows.getBigDecimal("median"),
                        rows.getLong("demand_last_hour")));
            }
        } while (rows.next());
        return Optional.of(new Prices(region, computedAt, categories));
    }
}
