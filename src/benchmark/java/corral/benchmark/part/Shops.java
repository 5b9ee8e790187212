package corral.benchmark.part;

import corral.benchmark.rig.Fleet;
import corral.benchmark.rig.PricesDatabase;
import corral.benchmark.shop.Catalog;
import corral.benchmark.shop.Shop;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.openjdk.jmh.runner.CompilerHints;
import org.springframework.core.ParameterizedTypeReference;
import org.springframework.http.client.SimpleClientHttpRequestFactory;
import org.springframework.web.client.RestClient;
import org.springframework.web.client.RestClientException;

/** One {@link Shop} process for each cache that is asked for, on one table of items and an emptied Redis. */
final class Shops implements AutoCloseable {
    private final Map<String, Fleet> fleets = new LinkedHashMap<>();
    private final Bench bench;
    private final PricesDatabase database;
    private final RestClient http;

    Shops(Bench bench) {
        SimpleClientHttpRequestFactory patient = new SimpleClientHttpRequestFactory();
        patient.setReadTimeout(Duration.ofMinutes(10));
        http = RestClient.builder().requestFactory(patient).build();
        bench.servers().redis().flush();
        database = bench.servers().createDatabase();
        database.addItems(Catalog.ROWS);
        this.bench = bench;
    }

    Fleet fleet(String cache) {
        return fleets.computeIfAbsent(cache, profile -> {
            List<String> jvm = new ArrayList<>(Fleet.OPTIMISING_JVM);
            CompilerHints.addCompilerHints(jvm); // What JMH would give a JVM that it forked.
            List<String> arguments = bench.servers()
                    .arguments(database, "--spring.config.name=shop", "--spring.profiles.active=" + profile);
            return new Fleet(Shop.class, 1, jvm, arguments).awaitReady();
        });
    }

    /** Has that cache's process run a measurement. */
    Map<String, Double> ask(String cache, String path) {
        try {
            return http.post()
                    .uri(fleet(cache).uris().get(0) + path)
                    .retrieve()
                    .body(new ParameterizedTypeReference<Map<String, Double>>() {});
        } catch (RestClientException e) {
            throw new IllegalStateException(
                    cache + " failed:\n" + fleet(cache).instance(0).child().log(), e);
        }
    }

    Function<String, Turns.Entrant> at(String path) {
        return cache -> new Turns.Entrant(fleet(cache), turn -> ask(cache, path + "&length=" + turn));
    }

    /** They warm up with two clients, because 32 would leave the compiler no share of two cores. */
    Function<String, Turns.Entrant> withCrowdAt(String path) {
        return cache -> new Turns.Entrant(
                fleet(cache),
                turn -> ask(cache, path + "?clients=2&length=" + turn),
                turn -> ask(cache, path + "?clients=32&length=" + turn));
    }

    @Override
    public void close() {
        fleets.values().forEach(Fleet::close);
        database.close();
    }
}
