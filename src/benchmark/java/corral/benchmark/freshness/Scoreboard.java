package corral.benchmark.freshness;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;
import java.nio.MappedByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;

/**
 * What the processes of one check share, in a mapped file: which writes have returned, and the counts. Times are from
 * {@link System#nanoTime}, which on Linux and macOS is one clock for all processes.
 */
@SuppressWarnings("EnumOrdinal") // The file lasts for one run.
final class Scoreboard {
    enum Count {
        READS,
        WRITES,
        UNRECORDED_WRITES,
        /** By an instance without Redis, and within ttl-without-redis. */
        EXCUSED_OLD_ANSWERS,
        OLD_ANSWERS,
        FAILED_CALLS
    }

    static final int KEYS = 200;
    static final int INSTANCES = 3;

    /** For each key, the return times of this many of its latest versions are kept. */
    private static final int VERSIONS = 256;

    private static final VarHandle LONGS = MethodHandles.byteBufferViewVarHandle(long[].class, ByteOrder.nativeOrder());
    private static final int WITHOUT_REDIS = Count.values().length;
    private static final int RETURNED = WITHOUT_REDIS + INSTANCES;
    private static final int RETURNED_AT = RETURNED + KEYS;

    private final MappedByteBuffer file;

    Scoreboard(Path path) {
        try (FileChannel channel =
                FileChannel.open(path, StandardOpenOption.CREATE, StandardOpenOption.READ, StandardOpenOption.WRITE)) {
            file = channel.map(FileChannel.MapMode.READ_WRITE, 0, 8L * (RETURNED_AT + KEYS * VERSIONS));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    void count(Count what) {
        long unused = (long) LONGS.getAndAdd(file, 8 * what.ordinal(), 1L);
    }

    long total(Count what) {
        return get(what.ordinal());
    }

    /** The row has this version, and Redis has recorded the cache's write for it. That settles the earlier ones too. */
    void returned(int key, long version) {
        long now = System.nanoTime();
        long before = newestReturned(key);
        while (before < version && !LONGS.compareAndSet(file, 8 * (RETURNED + key), before, version)) {
            before = newestReturned(key);
        }
        for (long settled = before + 1; settled <= version; settled++) {
            LONGS.setVolatile(file, 8 * slotOf(key, settled), now);
        }
        count(Count.WRITES);
    }

    long newestReturned(int key) {
        return get(RETURNED + key);
    }

    /** When a write first returned that made this version old. */
    long outdatedAt(int key, long version) {
        return newestReturned(key) - version >= VERSIONS ? 0 : get(slotOf(key, version + 1));
    }

    /** The instance may be unable to reach Redis until this time. */
    void withoutRedisUntil(int instance, long time) {
        LONGS.setVolatile(file, 8 * (WITHOUT_REDIS + instance), time);
    }

    boolean mayBeWithoutRedis(int instance, long time) {
        return time < get(WITHOUT_REDIS + instance);
    }

    private static int slotOf(int key, long version) {
        return RETURNED_AT + key * VERSIONS + (int) (version % VERSIONS);
    }

    private long get(int slot) {
        return (long) LONGS.getVolatile(file, 8 * slot);
    }
}
