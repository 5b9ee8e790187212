package corral.cache.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** The referee of the annotated service. It knows which writes have returned, and judges every answer by them. */
final class Ledger implements SimulatedRedis.Observer {

    /** @param reachedRedis whether the writer could reach Redis throughout, so that the other instances must learn of it */
    private record Write(Service writer, String key, int version, Duration returned, boolean reachedRedis) {}

    private static final Duration TTL_WITHOUT_REDIS = Duration.ofSeconds(1);

    private final World world;
    private final SimulatedDatabase database;
    private final List<Write> writes = new ArrayList<>();
    private final Map<String, Integer> tally = new TreeMap<>();

    Ledger(World world, SimulatedDatabase database) {
        this.world = world;
        this.database = database;
    }

    void returned(Service writer, String key, int version, Duration began) {
        world.trace("has written %s = %d", key, version);
        boolean reachedRedis = writer.isUntroubledSince(began) && !writer.hasQueuedChanges();
        writes.add(new Write(writer, key, version, world.now(), reachedRedis));
    }

    /** Promises 29 and 31: the oldest version that a call may be given if it begins now. */
    int oldestAllowed(Service reader, String key) {
        boolean reachesRedis = reader.isUntroubledSince(world.now().minus(Referee.RECOVERY));
        Duration mustKnowBy = reachesRedis ? world.now() : world.now().minus(TTL_WITHOUT_REDIS);
        return writes.stream()
                .filter(write -> write.key().equals(key))
                .filter(write -> write.writer() == reader
                        || (write.reachedRedis() && write.returned().compareTo(mustKnowBy) <= 0))
                .mapToInt(Write::version)
                .max()
                .orElse(0);
    }

    /** @param own the version that the caller's open transaction has written, or 0 */
    void answered(int version, int oldestAllowed, int own, Duration began) {
        world.trace("gets version %d, having begun at %s", version, began);
        if (version != own) {
            assertThat(database.isCommitted(version))
                    .as("version %d was served, and is not committed", version)
                    .isTrue();
        }
        assertThat(version).as("a transaction did not see its own write").isGreaterThanOrEqualTo(own);
        assertThat(version).as("an old value was served").isGreaterThanOrEqualTo(oldestAllowed);
    }

    @Override
    public void saw(String event) {
        world.trace("%s", event);
        tally.merge(event, 1, Integer::sum);
    }

    Map<String, Integer> tally() {
        return tally;
    }
}
