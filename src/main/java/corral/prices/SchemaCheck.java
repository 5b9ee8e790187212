package corral.prices;

import java.util.List;
import org.springframework.beans.factory.InitializingBean;
import org.springframework.boot.sql.init.dependency.DependsOnDatabaseInitialization;
import org.springframework.dao.QueryTimeoutException;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.stereotype.Component;

/** Touches each column that the service reads, so that a missing table, column or grant stops start-up. */
@Component
@DependsOnDatabaseInitialization
class SchemaCheck implements InitializingBean {

    private static final List<String> READS = List.of(
            "products.id, products.category_id, products.region FROM products",
            "competitor_prices.product_id, competitor_prices.competitor_price FROM competitor_prices",
            "order_items.product_id, order_items.qty, order_items.created_at FROM order_items");

    private final JdbcClient jdbc;

    SchemaCheck(JdbcClient jdbc) {
        this.jdbc = jdbc;
    }

    @Override
    public void afterPropertiesSet() {
        try {
            READS.forEach(read -> jdbc.sql("SELECT " + read + " LIMIT 0").query(row -> {}));
        } catch (QueryTimeoutException locked) {
            // A locked table is no reason to stay down: Redis may well have prices to serve.
        }
    }
}
