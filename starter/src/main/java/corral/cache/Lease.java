package corral.cache;

/** One try at a key's fleet-wide lock. Closing it frees the lock if, and only if, this try still holds it. */
public interface Lease extends AutoCloseable {

    enum State {
        GRANTED,
        /** Another holder has it. */
        TAKEN,
        /** Redis refused or did not answer. That is no evidence of another holder. */
        UNKNOWN
    }

    State state();

    /** True also when Redis is away: waiting for a holder who may not exist would stop every load. */
    default boolean allowsQuery() {
        return state() == State.GRANTED || state() == State.UNKNOWN;
    }

    @Override
    void close();
}
