package corral.cache.spring.annotation;

import corral.support.Eventually;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import org.springframework.jdbc.core.JdbcTemplate;

/** The database as a fleet's methods see it. It counts their queries, and can hold each once it has read its row. */
final class Queries {

    private final Map<String, AtomicInteger> counts = new ConcurrentHashMap<>();
    private final AtomicInteger held = new AtomicInteger();
    private volatile CompletableFuture<Void> gate = CompletableFuture.completedFuture(null);
    private volatile Runnable beforeEach = () -> {};

    Integer price(JdbcTemplate jdbc, String id) {
        counts.computeIfAbsent(id, absent -> new AtomicInteger()).incrementAndGet();
        beforeEach.run();
        List<Integer> rows = jdbc.queryForList("SELECT price FROM item WHERE id = ?", Integer.class, id);
        CompletableFuture<Void> wait = gate;
        if (!wait.isDone()) {
            held.incrementAndGet();
            wait.join();
        }
        return rows.isEmpty() ? null : rows.get(0);
    }

    int count(String id) {
        return counts.getOrDefault(id, new AtomicInteger()).get();
    }

    /** Holds the queries that come from now on, until the result is run. */
    Runnable hold() {
        CompletableFuture<Void> mine = new CompletableFuture<Void>().completeOnTimeout(null, 30, TimeUnit.SECONDS);
        held.set(0);
        gate = mine;
        return () -> mine.complete(null);
    }

    /** Lets later queries pass, while those that are held stay held. */
    void holdNoMore() {
        gate = CompletableFuture.completedFuture(null);
    }

    int held() {
        return held.get();
    }

    void awaitHeld(int queries) {
        Eventually.until(() -> held.get() >= queries);
    }

    void beforeEach(Runnable action) {
        beforeEach = action;
    }

    void reset() {
        gate.complete(null);
        held.set(0);
        beforeEach = () -> {};
    }
}
