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

    private final World world;
    private final SimulatedDatabase database;
    private final List<Write> writes = new ArrayList<>();
    private final Map<String, Integer> tally = new TreeMap<>();
    private Duration flushedAt = Referee.BEFORE_EVERYTHING;

    Ledger(World world, SimulatedDatabase database) {
        this.world = world;
        this.database = database;
    }

    void returned(Service writer, String key, int version, Duration began) {
        world.trace("has written %s = %d", key, version);
        if (began.compareTo(flushedAt) > 0) {
            writes.add(new Write(writer, key, version, world.now(), writer.isUntroubledSince(began)));
        }
    }

    /** A flush loses the invalidations that an instance had not yet heard of, or has since forgotten. */
    @Override
    public void flushed() {
        writes.clear();
        flushedAt = world.now();
    }

    /** The oldest version that a call may be given if it begins now. */
    int oldestAllowed(Service reader, String key) {
        Duration heardBy = world.now().minus(Referee.CATCH_UP);
        boolean hasHeard = reader.isUntroubledSince(heardBy);
        return writes.stream()
                .filter(write -> write.key().equals(key))
                .filter(write -> write.writer() == reader
                        || (hasHeard && write.reachedRedis() && write.returned().compareTo(heardBy) <= 0))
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
        if (began.compareTo(flushedAt) > 0) {
            assertThat(version).as("an old value was served").isGreaterThanOrEqualTo(oldestAllowed);
        }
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
