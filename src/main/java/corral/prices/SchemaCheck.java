package corral.prices;

import static java.util.Objects.requireNonNull;

import corral.postgres.Queries;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.boot.sql.init.dependency.DependsOnDatabaseInitialization;
import org.springframework.dao.DataAccessException;
import org.springframework.dao.QueryTimeoutException;
import org.springframework.stereotype.Component;

/** Stops start-up for a missing table, column or grant, and for a column whose type the query cannot use. */
@Component
@DependsOnDatabaseInitialization
class SchemaCheck {

    private static final Logger log = LoggerFactory.getLogger(SchemaCheck.class);

    private static final String NO_SUCH_OPERATOR = "42883";
    private static final Set<String> NUMBERS = Set.of("int2", "int4", "int8", "numeric", "float4", "float8");
    private static final Set<String> TEXTS = Set.of("text", "varchar", "bpchar", "citext", "name");
    private static final Set<String> TIMES = Set.of("timestamptz", "timestamp");

    private static final List<String> READS = List.of(
            "products.id, products.category_id, products.region FROM products",
            "competitor_prices.product_id, competitor_prices.competitor_price FROM competitor_prices",
            "order_items.product_id, order_items.qty, order_items.created_at FROM order_items");

    /** Follows each domain down to the type that it is made of. */
    private static final String TYPES = """
            WITH RECURSIVE columns AS (
                SELECT relname || '.' || attname AS name, format_type(atttypid, atttypmod) AS declared, atttypid AS type
                FROM pg_attribute JOIN pg_class ON oid = attrelid
                WHERE attrelid IN ('products'::regclass, 'competitor_prices'::regclass, 'order_items'::regclass)
              UNION ALL
                SELECT name, declared, typbasetype FROM columns JOIN pg_type ON oid = type WHERE typtype = 'd'
            )
            SELECT name, declared, typname FROM columns JOIN pg_type ON oid = type WHERE typtype <> 'd'""";

    private record Type(String declared, String base) {}

    private final Map<String, Type> types = new HashMap<>();
    private final List<String> misfits = new ArrayList<>();

    SchemaCheck(Queries queries) {
        queries.list(
                        TYPES,
                        (row, number) -> Map.entry(
                                row.getString("name"), new Type(row.getString("declared"), row.getString("typname"))))
                .forEach(column -> types.put(column.getKey(), column.getValue()));
        try {
            READS.forEach(read -> queries.run("SELECT " + read + " LIMIT 0"));
            checkJoin(queries, "competitor_prices");
            checkJoin(queries, "order_items");
        } catch (QueryTimeoutException locked) {
            // A locked table is no reason to stay down: Redis may well have prices to serve.
        }
        checkTypes();
        if (!misfits.isEmpty()) {
            throw new UnusableColumnsException(misfits);
        }
        if (is("order_items.created_at", Set.of("timestamp"))) {
            log.warn("order_items.created_at has no time zone, and is read as UTC. If it holds local times, offer a"
                    + " view with, for example: created_at AT TIME ZONE 'Europe/Berlin' AS created_at");
        }
    }

    /** Whether the column, named as {@code table.column}, is a four-byte float. */
    boolean isReal(String column) {
        return is(column, Set.of("float4"));
    }

    private void checkTypes() {
        require("products.region", TEXTS, "text", "region::text AS region");
        require(
                "products.category_id",
                NUMBERS,
                "a number",
                "category_id::text::bigint AS category_id (if it holds names, join a table that numbers them)");
        requireAmount("competitor_prices", "competitor_price");
        requireAmount("order_items", "qty");
        String time = "created_at::text::timestamptz AS created_at";
        if (is("order_items.created_at", NUMBERS)) {
            time = "to_timestamp(created_at) AS created_at (if it counts milliseconds, divide it by 1000.0)";
        } else if (is("order_items.created_at", Set.of("date", "time", "timetz"))) {
            time = "(your_date + your_time) AT TIME ZONE 'UTC' AS created_at (the last hour needs both)";
        }
        require("order_items.created_at", TIMES, "a timestamp", time);
    }

    private void requireAmount(String table, String column) {
        // The text of a money value has a currency sign.
        String cast = is(table + "." + column, Set.of("money")) ? "::numeric" : "::text::numeric";
        require(table + "." + column, NUMBERS, "a number", column + cast + " AS " + column);
    }

    private void require(String column, Set<String> allowed, String needed, String expression) {
        if (types.containsKey(column) && !is(column, allowed)) {
            report(column, needed, expression);
        }
    }

    private void checkJoin(Queries queries, String table) {
        try {
            queries.run("SELECT FROM products JOIN " + table + " t ON t.product_id = products.id LIMIT 0");
        } catch (DataAccessException e) {
            if (!Queries.hasState(e, NO_SUCH_OPERATOR)) {
                throw e;
            }
            String id = declared("products.id");
            report(
                    table + ".product_id",
                    "comparable with products.id, which is " + id,
                    "product_id::text::" + id + " AS product_id");
        }
    }

    private void report(String column, String needed, String expression) {
        misfits.add(column + " is " + declared(column) + ", and must be " + needed + ". In a view: " + expression);
    }

    private String declared(String column) {
        return requireNonNull(types.get(column)).declared();
    }

    private boolean is(String column, Set<String> bases) {
        Type type = types.get(column);
        return type != null && bases.contains(type.base());
    }
}
