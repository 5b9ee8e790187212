package corral.prices;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.Ascii;
import com.google.common.base.CharMatcher;
import com.google.common.base.Stopwatch;
import com.google.common.base.Ticker;
import com.google.common.collect.ImmutableListMultimap;
import corral.postgres.Queries;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.core.io.ClassPathResource;
import org.springframework.dao.QueryTimeoutException;
import org.springframework.stereotype.Component;

/** Reads which regions the products have, and how the table spells them, as cheaply as its indexes allow. */
@Component
class RegionQuery {

    private static final Logger log = LoggerFactory.getLogger(RegionQuery.class);

    private static final int MAX_REGIONS = 100_000;

    /** Work that reads the regions is not repeated for this many times its own length, so it takes under 2%. */
    static final int REST_PER_SCAN = 50;

    /** How long the table's indexes are taken to stay as they were. */
    private static final Duration PLAN_LIFE = Duration.ofMinutes(1);

    private static final Pattern CODE = Pattern.compile(Region.PATTERN);

    /** What prices.sql trims. */
    private static final CharMatcher PADDING = CharMatcher.anyOf(" \t\r\n");

    private static final String FULL_SCAN = "SELECT DISTINCT region::text FROM products LIMIT :most";
    private static final String PLAN_OF_ONE_STEP =
            "EXPLAIN (FORMAT JSON) SELECT region FROM products WHERE region > '' ORDER BY region LIMIT 1";
    private static final Pattern READS_EVERY_ROW = Pattern.compile("\"Node Type\": \"(Sort|Seq Scan)\"");
    private static final String HAS_OUR_CONSTRAINT = """
            SELECT EXISTS (SELECT FROM pg_constraint
                           WHERE conrelid = to_regclass('products') AND convalidated
                             AND conname = 'region_is_a_lower_case_code')""";

    /** @param complete false if there were too many regions to list them all */
    record Regions(List<String> codes, boolean complete) {}

    private record Plan(boolean indexed, Stopwatch age) {}

    /** The spellings that differ from their code. */
    private record Spellings(
            ImmutableListMultimap<String, String> byCode, boolean complete, Stopwatch age, Duration cost) {

        boolean areDue() {
            return age.elapsed().compareTo(cost.multipliedBy(REST_PER_SCAN)) >= 0;
        }
    }

    private final Queries queries;
    private final Queries withoutSorting;
    private final Ticker ticker;
    private final String skipScan;
    private final boolean holdsOnlyCodes;
    private volatile @Nullable Plan plan;
    private volatile @Nullable Spellings spellings;
    private volatile Set<String> leftOut = Set.of();

    /** @param checked makes a table that does not fit stop start-up first */
    @Autowired
    RegionQuery(Queries queries, SchemaCheck checked) throws IOException {
        this(queries, Ticker.systemTicker());
    }

    RegionQuery(Queries queries, Ticker ticker) throws IOException {
        this.queries = queries;
        // Otherwise Postgres sorts a table that it believes to be small, at every step.
        this.withoutSorting = queries.with("enable_sort", "off");
        this.ticker = ticker;
        this.skipScan = new ClassPathResource("regions.sql", RegionQuery.class).getContentAsString(UTF_8);
        this.holdsOnlyCodes = queries.list(HAS_OUR_CONSTRAINT, (row, number) -> row.getBoolean(1))
                .get(0);
    }

    /** @param onFullScan is told how long it took, if the listing had to read every row, even if it timed out */
    Regions list(Consumer<Duration> onFullScan) {
        if (isIndexed()) {
            return read(withoutSorting, skipScan);
        }
        Stopwatch cost = Stopwatch.createStarted(ticker);
        try {
            Regions regions = read(queries, FULL_SCAN);
            onFullScan.accept(cost.elapsed());
            return regions;
        } catch (QueryTimeoutException e) {
            onFullScan.accept(cost.elapsed());
            throw e;
        }
    }

    /** The values that stand for this code in the table, or empty if only reading every row can tell. */
    Optional<List<String>> spellings(String code) {
        if (holdsOnlyCodes) {
            return Optional.of(List.of(code));
        }
        if (!isIndexed()) {
            return Optional.empty();
        }
        Spellings before = spellings;
        if (before == null || before.areDue()) {
            read(withoutSorting, skipScan);
        }
        return Optional.ofNullable(spellings)
                .filter(Spellings::complete)
                .map(known -> Stream.concat(Stream.of(code, Ascii.toUpperCase(code)), known.byCode().get(code).stream())
                        .distinct()
                        .toList());
    }

    /** Asks the planner, because only it can see through a view. */
    private boolean isIndexed() {
        Plan known = plan;
        if (known == null || known.age().elapsed().compareTo(PLAN_LIFE) >= 0) {
            String steps = withoutSorting
                    .list(PLAN_OF_ONE_STEP, (row, number) -> row.getString(1))
                    .get(0);
            boolean indexed = steps.contains("\"Index Name\"")
                    && !READS_EVERY_ROW.matcher(steps).find();
            known = new Plan(indexed, Stopwatch.createStarted(ticker));
            plan = known;
        }
        return known.indexed();
    }

    private Regions read(Queries settings, String sql) {
        Stopwatch age = Stopwatch.createStarted(ticker);
        List<Optional<String>> values =
                settings.list(sql, Map.of("most", MAX_REGIONS), (row, number) -> Optional.ofNullable(row.getString(1)));
        Set<String> codes = new TreeSet<>();
        Set<String> unusable = new TreeSet<>();
        ImmutableListMultimap.Builder<String, String> byCode = ImmutableListMultimap.builder();
        for (Optional<String> value : values) {
            String spelling = value.orElse("");
            String code = Ascii.toLowerCase(PADDING.trimFrom(spelling));
            if (CODE.matcher(code).matches()) {
                codes.add(code);
                if (!code.equals(spelling)) {
                    byCode.put(code, spelling);
                }
            } else {
                unusable.add(value.map(RegionQuery::printable).orElse("NULL"));
            }
        }
        boolean complete = values.size() < MAX_REGIONS;
        spellings = new Spellings(byCode.build(), complete, age, age.elapsed());
        reportOnce(unusable);
        return new Regions(List.copyOf(codes), complete);
    }

    private synchronized void reportOnce(Set<String> unusable) {
        List<String> news =
                unusable.stream().filter(name -> !leftOut.contains(name)).toList();
        leftOut = unusable;
        if (!news.isEmpty()) {
            log.warn(
                    "Left out {} of the values of products.region, such as {}: a region is 1 to 64 letters, digits, '-'"
                            + " or '_'. In a view: regexp_replace(btrim(region), '[^A-Za-z0-9_-]+', '-', 'g') AS region",
                    news.size(),
                    String.join(", ", news.subList(0, Math.min(5, news.size()))));
        }
    }

    private static String printable(String value) {
        return "'" + CharMatcher.javaIsoControl().replaceFrom(Ascii.truncate(value, 80, "..."), '?') + "'";
    }
}
