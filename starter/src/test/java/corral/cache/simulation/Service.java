package corral.cache.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import corral.cache.CacheProperties;
import corral.cache.internal.Membership;
import corral.cache.internal.Timers;
import corral.cache.spring.annotation.SimulatedHost;
import corral.support.Engines;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.Function;
import java.util.function.IntSupplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.springframework.jdbc.datasource.DataSourceTransactionManager;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.transaction.support.TransactionTemplate;

/** One instance of a service: the real annotations, transaction manager and engine, on a pool of two connections. */
final class Service {

    private static final int POOL_SIZE = 2;

    private final World world;
    private final Ledger ledger;
    private final World.Jvm process = new World.Jvm();
    private final SimulatedRedis.Link link;
    private final SimulatedDatabase.Pool pool;
    private final DataSourceTransactionManager manager;
    private final SimulatedHost host;
    private final Rows rows;

    /** The threads that hold a connection and are inside the cache, as opposed to the method. */
    private final Set<Thread> holdersInCache = new HashSet<>();

    private boolean started;
    private int unanswered;

    Service(World world, Ledger ledger, SimulatedRedis redis, SimulatedDatabase database, CacheProperties properties) {
        this.world = world;
        this.ledger = ledger;
        link = redis.new Link(process);
        pool = database.new Pool(POOL_SIZE);
        manager = new DataSourceTransactionManager(pool);
        SimulatedScheduler scheduler = SimulatedScheduler.drawn(world, process, 0.02);
        host = new SimulatedHost(properties, link, new Membership(link, scheduler), scheduler, manager, pool::isFull);
        rows = host.advise(new Rows(world, process));
        world.spawn(process, () -> {
            host.engine().connect();
            new Timers(scheduler, () -> Stream.of(host.engine(), host.tagSender())).start();
            started = true;
        });
    }

    boolean isStarted() {
        return started;
    }

    void read(String key) {
        call(() -> find(key, ledger.oldestAllowed(this, key), 0, world.now()));
    }

    void readLater(String key) {
        call(() -> {
            Duration began = world.now();
            int oldest = ledger.oldestAllowed(this, key);
            Query query = new Query(key);
            CompletableFuture<Integer> answer = rows.findLater(inEitherForm(key), query);
            assertThat(world.now()).as("an async call blocked its caller").isEqualTo(began);
            world.await(answer::isDone, Duration.ofHours(1));
            try {
                ledger.answered(answer.join(), oldest, 0, began);
                ledger.saw(query.ran ? "an async load" : "an async hit");
            } catch (CompletionException failure) {
                query.mustHaveThrown(failure.getCause());
            }
        });
    }

    void readAll(List<String> keys) {
        call(() -> findAll(keys, key -> ledger.oldestAllowed(this, key), key -> 0, world.now()));
    }

    void readAllLater(List<String> keys) {
        call(() -> {
            Duration began = world.now();
            Map<String, Integer> oldest = toMap(keys, key -> ledger.oldestAllowed(this, key));
            Query query = new Query(null);
            CompletableFuture<Map<String, Integer>> answer = rows.findAllLater(shuffled(keys), query::selectAll);
            assertThat(world.now()).as("an async batch blocked its caller").isEqualTo(began);
            world.await(answer::isDone, Duration.ofHours(1));
            try {
                keys.forEach(key -> ledger.answered(answer.join().get(key), oldest.get(key), 0, began));
                ledger.saw("an async batch");
            } catch (CompletionException failure) {
                query.mustHaveThrown(failure.getCause());
            }
        });
    }

    void write(String key) {
        call(() -> {
            Duration began = world.now();
            ledger.returned(this, key, update(key), began);
        });
    }

    /** A few reads and puts, with pauses between them, and at most one write, so that the database cannot deadlock. */
    void transact(List<String> keys) {
        call(() -> {
            TransactionTemplate template = new TransactionTemplate(manager);
            template.setReadOnly(world.chance(0.4));
            boolean snapshot = world.chance(0.3);
            if (snapshot) {
                template.setIsolationLevel(TransactionDefinition.ISOLATION_REPEATABLE_READ);
            }
            String toWrite = !template.isReadOnly() && world.chance(0.5) ? world.oneOf(keys) : null;
            Duration began = world.now();
            Integer written = template.execute(status -> {
                int own = work(keys, toWrite, snapshot);
                if (world.chance(0.2)) {
                    status.setRollbackOnly();
                    ledger.saw("a rollback");
                    return 0;
                }
                return own;
            });
            if (written != 0) {
                ledger.saw("a committed write");
                ledger.returned(this, toWrite, written, began);
            }
        });
    }

    void squeezeNearCache() {
        Engines.dropEveryKey(host.engine());
    }

    void cutOff(Duration duration) {
        link.cutOff(duration);
    }

    void hamper(Duration duration) {
        link.hamper(duration);
    }

    void pause(Duration duration) {
        process.pausedUntil = World.latest(world.now(), process.pausedUntil).plus(duration);
    }

    void crash() {
        process.crashed = true;
    }

    boolean isUntroubledSince(Duration time) {
        return link.cutUntil.compareTo(time) < 0;
    }

    boolean hasQueuedChanges() {
        return host.engine().vitals().queuedChanges()
                        + host.tagSender().vitals().queuedChanges()
                > 0;
    }

    /** Whether callers queue for a connection while every connection's holder is waiting in the cache. */
    boolean isJammed() {
        return pool.hasQueue() && holdersInCache.size() == POOL_SIZE;
    }

    int unanswered() {
        return unanswered;
    }

    void assertNothingIsHeld(List<String> keys) {
        assertThat(host.engine().vitals().guard().limiter().inUse())
                .as("a permit leaked")
                .isZero();
        call(() -> keys.forEach(key -> assertThat(host.engine().inspect(key))
                .as("a flight or a lease leaked")
                .matches(held -> !held.loadingHere() && !held.leased())));
    }

    /** Returns the version that it wrote, or 0. */
    private int work(List<String> keys, String toWrite, boolean snapshot) {
        Duration began = world.now();
        Map<String, Integer> oldestAtStart = new HashMap<>();
        keys.forEach(key -> oldestAtStart.put(key, ledger.oldestAllowed(this, key)));
        int own = 0;
        for (int step = world.random.nextInt(4); step >= 0; step--) {
            String key = world.oneOf(keys);
            if (own == 0 && toWrite != null && world.chance(0.5)) {
                own = update(toWrite);
            } else if (world.chance(0.15) && !TransactionSynchronizationManager.isCurrentTransactionReadOnly()) {
                rows.put(inEitherForm(key), () -> pool.execute(session -> session.select(key)));
            } else if (world.chance(0.25)) {
                int written = own;
                findAll(
                        keys,
                        each -> snapshot ? oldestAtStart.get(each) : ledger.oldestAllowed(this, each),
                        each -> each.equals(toWrite) ? written : 0,
                        began);
            } else {
                int oldest = snapshot ? oldestAtStart.get(key) : ledger.oldestAllowed(this, key);
                find(key, oldest, key.equals(toWrite) ? own : 0, began);
            }
            world.sleep(world.upTo(Duration.ofMillis(world.chance(0.2) ? 400 : 3)));
        }
        return own;
    }

    private int update(String key) {
        IntSupplier statement = () -> pool.execute(session -> session.update(key));
        return switch (world.random.nextInt(9)) {
            case 0 -> rows.clear(statement);
            case 1, 2 -> rows.put(inEitherForm(key), statement);
            case 3, 4 -> rows.evictTag(key, statement);
            case 5 -> rows.evictAll(List.of("another", key), statement);
            case 6 -> {
                int version = statement.getAsInt();
                host.asRedisCache().clear(key.substring(0, 2) + "*");
                yield version;
            }
            default -> rows.evict(inEitherForm(key), statement);
        };
    }

    private void find(String key, int oldest, int own, Duration began) {
        Query query = new Query(key);
        if (TransactionSynchronizationManager.isActualTransactionActive()) {
            holdersInCache.add(Thread.currentThread());
        }
        try {
            ledger.answered(rows.find(inEitherForm(key), query), oldest, own, began);
            ledger.saw(query.ran ? "a load" : "a hit");
        } catch (IllegalStateException thrown) {
            query.mustHaveThrown(thrown);
        } finally {
            holdersInCache.remove(Thread.currentThread());
        }
    }

    private void findAll(
            List<String> keys, Function<String, Integer> oldestAllowed, Function<String, Integer> own, Duration began) {
        Map<String, Integer> oldest = toMap(keys, oldestAllowed);
        Query query = new Query(null);
        if (TransactionSynchronizationManager.isActualTransactionActive()) {
            holdersInCache.add(Thread.currentThread());
        }
        try {
            Map<String, Integer> found = rows.findAll(shuffled(keys), query::selectAll);
            keys.forEach(key -> ledger.answered(found.get(key), oldest.get(key), own.apply(key), began));
            ledger.saw("a batch that loaded "
                    + (query.loaded.isEmpty() ? "nothing" : query.loaded.size() < found.size() ? "a part" : "all"));
        } catch (IllegalStateException thrown) {
            query.mustHaveThrown(thrown);
        } finally {
            holdersInCache.remove(Thread.currentThread());
        }
    }

    private List<String> shuffled(List<String> keys) {
        List<String> inAnyOrder = new ArrayList<>(keys);
        Collections.shuffle(inAnyOrder, world.random);
        return inAnyOrder;
    }

    private static Map<String, Integer> toMap(List<String> keys, Function<String, Integer> valueOf) {
        return keys.stream().distinct().collect(Collectors.toMap(key -> key, valueOf));
    }

    /** The two print alike, so each has its own entry, and a write with one must reach both. */
    @SuppressWarnings("UnnecessaryStringBuilder")
    private Object inEitherForm(String key) {
        return world.chance(0.2) ? new StringBuilder(key) : key;
    }

    private void call(Runnable body) {
        unanswered++;
        world.spawn(process, () -> {
            body.run();
            unanswered--;
        });
    }

    /** One call's method, for a key or, with none, for a batch. Now and then it throws an exception that is meant for this call alone. */
    private final class Query implements IntSupplier {
        private final String key;
        private final Set<String> loaded = new HashSet<>();
        private boolean ran;
        private RuntimeException thrown;

        Query(String key) {
            this.key = key;
        }

        @Override
        public int getAsInt() {
            return selectAll(List.of(key)).get(key);
        }

        Map<String, Integer> selectAll(List<String> keys) {
            ran = true;
            keys.forEach(each -> assertThat(loaded.add(each))
                    .as("one call loaded a key twice")
                    .isTrue());
            boolean wasInCache = holdersInCache.remove(Thread.currentThread());
            Map<String, Integer> versions = toMap(keys, each -> pool.execute(session -> session.select(each)));
            if (world.chance(0.1)) {
                thrown = new IllegalStateException("Not for this caller");
                throw thrown;
            }
            if (wasInCache && key == null) {
                holdersInCache.add(Thread.currentThread());
            }
            return versions;
        }

        void mustHaveThrown(Throwable got) {
            if (got != thrown) {
                throw new AssertionError("a call got an exception that its own method did not throw", got);
            }
            ledger.saw("a load that threw");
        }
    }
}
