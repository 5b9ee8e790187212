package corral;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.toMap;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.base.Splitter;
import corral.cache.spring.CacheSettings;
import corral.prices.PricingSettings;
import corral.support.FleetTest;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.springframework.mock.env.MockEnvironment;

/** Keeps the manual in step with the code. */
class ManualTest extends FleetTest {

    @Test
    void theSettingsPageHasEverySettingWithItsDefault() throws IOException {
        Map<String, String> documented = rows("settings.md", "## `pricing.cache`").stream()
                .collect(toMap(row -> "pricing.cache." + row.get(0), row -> row.get(1)));

        MockEnvironment environment = new MockEnvironment();
        documented.forEach(environment::setProperty);
        PricingSettings defaults = PricingSettings.read(new MockEnvironment());

        assertThat(PricingSettings.read(environment)).isEqualTo(defaults);
        // The page may leave out a setting of the starter's, but not one whose default is different here.
        assertThat(CacheSettings.read(environment, List.of("pricing.cache"), Map.of()))
                .isEqualTo(defaults.cache());
    }

    @Test
    void theMetricsPageHasEveryMetricWithItsTagsAndTheirValues() throws IOException {
        String page = Files.readString(Path.of("docs/metrics.md"));
        Map<String, Set<String>> scraped = new HashMap<>();
        for (String line : a.actuator("prometheus").body().lines().toList()) {
            if (line.startsWith("pricing_")) {
                String name =
                        all("^(\\w+?)(?:_bucket|_count|_sum|_max)?[{ ]", line).get(0);
                scraped.computeIfAbsent(name, unused -> new TreeSet<>()).addAll(all("[{,](?!le=)(\\w+)=", line));
                all("(?:outcome|trigger|result|reason|dependency)=\"(\\w+)", line)
                        .forEach(value -> assertThat(page).contains("`" + value + "`"));
            }
        }

        Map<String, Set<String>> documented = rows("metrics.md", "## Metrics").stream()
                .collect(toMap(row -> row.get(0), row -> new TreeSet<>(all("(\\w+)", row.get(1)))));
        assertThat(documented).isEqualTo(scraped);
    }

    @Test
    void theMetricsPageHasEveryAlert() throws IOException {
        assertThat(rows("metrics.md", "## Alerts").stream().map(row -> row.get(0)))
                .containsExactlyElementsOf(
                        all("alert: (\\w+)", Files.readString(Path.of("grafana/prometheus/alerts.yml"))));
    }

    @Test
    void everyLinkLeadsToAFileAndItsHeading() throws IOException {
        try (Stream<Path> docs = Files.list(Path.of("docs"))) {
            for (Path page : Stream.concat(Stream.of(Path.of("./README.md")), docs)
                    .filter(file -> file.toString().endsWith(".md"))
                    .toList()) {
                for (String link : all("]\\((?!http)([^)]+)\\)", Files.readString(page))) {
                    List<String> parts = Splitter.on('#').splitToList(link);
                    Path target = parts.get(0).isEmpty() ? page : page.resolveSibling(parts.get(0));
                    assertThat(target).as("%s in %s", link, page).exists();
                    if (parts.size() > 1) {
                        assertThat(anchors(target)).as("%s in %s", link, page).contains(parts.get(1));
                    }
                }
            }
        }
    }

    private static List<String> anchors(Path page) throws IOException {
        return all("(?m)^#+ (.*)", Files.readString(page)).stream()
                .map(heading ->
                        heading.replaceAll("[^\\w -]", "").replace(' ', '-').toLowerCase(Locale.ROOT))
                .toList();
    }

    /** The cells of the first table under the heading, without backticks. */
    private static List<List<String>> rows(String page, String heading) throws IOException {
        return Files.readAllLines(Path.of("docs", page), UTF_8).stream()
                .dropWhile(line -> !line.equals(heading))
                .dropWhile(line -> !line.startsWith("|"))
                .takeWhile(line -> line.startsWith("|"))
                .skip(2)
                .map(line -> Splitter.on('|')
                        .trimResults()
                        .splitToList(line.substring(1).replace("`", "")))
                .toList();
    }

    private static List<String> all(String pattern, String text) {
        return Pattern.compile(pattern)
                .matcher(text)
                .results()
                .map(match -> match.group(1))
                .toList();
    }
}
