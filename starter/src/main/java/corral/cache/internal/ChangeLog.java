package corral.cache.internal;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * The store's one log of changes for a group of caches, and its list of members: the instances that may be answering
 * from memory. Each future ends soon, and fails if the store is away. Times are on the store's clock, in microseconds.
 */
public interface ChangeLog {

    /**
     * A place in the log.
     *
     * @param epoch changes whenever the store may have lost a change or a member
     * @param index rises with each change, by any amount
     */
    record Position(long epoch, long index) {

        /** For an instance that holds nothing yet, and so needs no earlier change. */
        public static final Position END = new Position(0, -1);

        public static final Position START = new Position(0, 0);

        boolean hasReached(Position other) {
            return epoch == other.epoch && index >= other.index;
        }
    }

    /** One change in the log, with its cache's name within the group. */
    record Logged(long index, String cache, Change change) {

        /** The index of a change that the store remembers apart from the log. */
        public static final long EARLIER = 0;
    }

    /** An instance that has a term, with the index of the last change that it had applied when it last renewed. */
    record Member(long termEnd, long index) {}

    /** Where a change was logged, and the members at that moment by name. */
    record Receipt(Position position, Map<String, Member> members) {}

    /**
     * What a renewal brings.
     *
     * @param clearsKnownSince an entry with an earlier stamp may have been cleared by a clear that the store has lost
     * @param firstIndex of the oldest change that the log still has
     * @param changes with every eviction of a tag that the store remembers, if the instance is new or has missed changes
     * @param reached how far the changes go, which is short of the log's end unless it is complete
     */
    record Renewal(
            long now,
            long clearsKnownSince,
            long firstIndex,
            List<Logged> changes,
            Position reached,
            boolean isComplete,
            Map<String, Member> members) {}

    /** Messages may be late or lost. These methods must not block. */
    interface Subscriber {

        /**
         * A change has been logged.
         *
         * @param previous the place of the change before it
         * @param writer the member to acknowledge it to, or null if that one cannot hear messages
         */
        void changed(Position previous, Logged logged, @Nullable String writer);

        /** Something that is not logged, and that nobody waits for. */
        void told(String cache, Change change);

        void acknowledged(String member, Position position);

        void pinged(long number);
    }

    /** This instance's name among the members. */
    String me();

    /** Connects. It may block, but it does not throw. */
    void subscribe(Subscriber subscriber);

    /** Sends this instance a message, by the way that acknowledgements take. */
    void ping(long number);

    /** In one step, tells how far this instance has got, gives it a new term if it wants one, and reads on from there. */
    CompletableFuture<Renewal> renew(Position applied, boolean wantsTerm, Duration longestLife);

    void acknowledge(String writer, Position applied);

    CompletableFuture<?> leave();

    /** Whether the host names no store, and none has been found where one would be by default. */
    boolean isAbsent();
}
