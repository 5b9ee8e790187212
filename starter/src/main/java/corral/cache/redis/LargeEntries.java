package corral.cache.redis;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import corral.cache.internal.StoreException;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.Semaphore;
import java.util.function.Supplier;

/**
 * Moves large entries in pieces. In one command, an entry of 7 MB would hold up every command behind it, and a few of
 * them would make those time out, as if Redis were down. Between pieces, the others get their turn.
 *
 * <p>Each method throws {@link StoreException} if Redis is away, or if the entry's turn does not come in time.
 */
final class LargeEntries {

    /** A command that reads or stores an entry carries less than this of it. */
    static final int LARGE = 64 << 10;

    private static final int PIECE = 256 << 10;

    /** An upload that is given up stays in Redis for this long. */
    private static final Duration UPLOAD_LIFE = Duration.ofSeconds(10);

    private final RedisConnection redis;

    /** So a megabyte at most stands in a command's way, and only a few half-read entries are in the heap. */
    private final Semaphore transfers = new Semaphore(4, true);

    LargeEntries(RedisConnection redis) {
        this.redis = redis;
    }

    /**
     * Returns the whole entry, or nothing if it has gone or is too long. If it is replaced meanwhile, its checksum shows that.
     *
     * @param start its first bytes
     */
    byte[] download(String key, byte[] start, long longest, Duration mostWait) {
        return inTurn(mostWait, () -> {
            byte[] whole = start;
            int at = start.length;
            do {
                Piece piece = redis.run(Script.DOWNLOAD, Piece::in, List.of(key), at, at + PIECE - 1);
                whole = at == start.length && piece.total <= longest ? Arrays.copyOf(start, (int) piece.total) : whole;
                if (piece.total != whole.length || piece.bytes.length != Math.min(PIECE, whole.length - at)) {
                    return new byte[0];
                }
                System.arraycopy(piece.bytes, 0, whole, at, piece.bytes.length);
                at += piece.bytes.length;
            } while (at < whole.length);
            return whole;
        });
    }

    /** Writes the entry to a key of its own, for a script to rename. The last piece goes first, so Redis makes room once. */
    String upload(String key, byte[] entry, Duration mostWait) {
        return inTurn(mostWait, () -> {
            for (int end = entry.length; end > 0; end -= PIECE) {
                int from = Math.max(0, end - PIECE);
                byte[] piece = Arrays.copyOfRange(entry, from, end);
                redis.run(Script.UPLOAD, reply -> reply, List.of(key), from, piece, UPLOAD_LIFE.toMillis());
            }
            return key;
        });
    }

    /** A thread that has been interrupted gets a large entry, as it does a small one. */
    private <T> T inTurn(Duration mostWait, Supplier<T> transfer) {
        boolean interrupted = Thread.interrupted();
        boolean hasTurn = false;
        try {
            hasTurn = transfers.tryAcquire(mostWait.toNanos(), NANOSECONDS);
            if (hasTurn) {
                return transfer.get();
            }
        } catch (InterruptedException whileWaiting) {
            interrupted = true;
        } finally {
            transfers.release(hasTurn ? 1 : 0);
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
        throw new StoreException(null);
    }

    /** @param total the length of the whole entry */
    @SuppressWarnings("ArrayRecordComponent") // It only carries the bytes, and is never compared.
    private record Piece(long total, byte[] bytes) {
        static Piece in(Reply reply) {
            return new Piece(reply.number(0), reply.bytes(1));
        }
    }
}
