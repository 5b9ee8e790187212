package corral.lab;

import static java.time.temporal.ChronoUnit.MILLIS;
import static java.time.temporal.ChronoUnit.SECONDS;

import corral.lab.sizing.Model;
import corral.lab.sizing.Workload;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;

/** Answers "will it fit my numbers?" from the model. It sends no traffic. */
@RestController
class SizingController {

    /** @param suggestion null if no TTL up to a day is enough */
    record Sizing(
            double hottestRate,
            List<Model.Forecast> forecasts,
            @Nullable Suggestion suggestion) {}

    /** @param forecast for layered with these settings */
    record Suggestion(String ttl, boolean ttlRaised, String yaml, Model.Forecast forecast) {}

    @GetMapping("/api/sizing")
    Sizing size(
            @RequestParam String rate,
            @RequestParam String query,
            @RequestParam String instances,
            @RequestParam String keys,
            @RequestParam(defaultValue = "1") String skew,
            @RequestParam String ttl,
            @RequestParam String cores) {
        Workload workload = new Workload(
                Typed.number("rate", rate, 0.01, 10_000_000),
                Typed.wholeNumber("keys", keys, 1, 1_000_000_000),
                Typed.number("skew", skew, 0, 3),
                Typed.wholeNumber("instances", instances, 1, 10_000),
                Typed.duration("query", query, MILLIS, Duration.ofMillis(1), Duration.ofMinutes(2)),
                Typed.wholeNumber("cores", cores, 1, 10_000),
                Typed.duration("ttl", ttl, SECONDS, Duration.ofMillis(10), Duration.ofDays(1)));
        Model model = new Model(workload);
        return new Sizing(
                model.hottestRate(),
                model.forecasts(),
                model.suggestedTtl()
                        .map(suggested -> suggest(workload, suggested))
                        .orElse(null));
    }

    private static Suggestion suggest(Workload asked, Duration ttl) {
        Model model = new Model(asked.withTtl(ttl));
        String yaml = """
                pricing:
                  cache:
                    strategy: layered
                    ttl: %s
                    stale-while-revalidate: %s
                    max-concurrent-queries: %d
                    query-timeout: %s
                """.formatted(
                        Typed.format(ttl),
                        Typed.format(asked.staleWindow()),
                        model.permits(),
                        Typed.format(model.queryTimeout()));
        return new Suggestion(Typed.format(ttl), !ttl.equals(asked.ttl()), yaml, model.forecast("layered"));
    }
}
