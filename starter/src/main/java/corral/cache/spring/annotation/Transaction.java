package corral.cache.spring.annotation;

import corral.cache.internal.Claim;
import corral.cache.internal.Encoded;
import corral.cache.internal.Engine;
import corral.cache.internal.Key;
import corral.cache.internal.Lifetime;
import java.time.Duration;
import java.util.HashSet;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.springframework.cache.Cache.ValueWrapper;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/**
 * What one database transaction has put, evicted and loaded. It alone sees those until it ends, and then they reach the
 * caches. Only its own thread uses it.
 */
final class Transaction implements TransactionSynchronization {

    private static final int MAX_MISSED = 1000;

    /** The transaction that was suspended when this one began, if any. */
    final @Nullable Transaction suspendedOuter;

    /**
     * A suspended transaction whose connection is still in use. Beginning a transaction of another manager leaves the
     * first one's connection on the thread, so a method in here can read what that one has yet to commit.
     */
    private final @Nullable Transaction enclosing;

    final ConnectionUse connection;
    private final Transactions transactions;
    private final @Nullable Duration began;
    private final boolean readOnly;
    private final PendingWrites writes = new PendingWrites();
    private final PendingWrites undo = new PendingWrites();

    /** With an enclosing transaction these are its loads, because they must wait for its commit too. */
    private final PendingLoads loads;

    /** The keys for which {@code Cache.get} has found nothing. */
    private final Set<Map.Entry<Engine<?>, Key>> missed = new HashSet<>();

    private boolean suspended;
    private boolean ended;

    /** @param began how old the data that it sees may be; null if that is not known, and then it shares no value */
    Transaction(
            Transactions transactions,
            @Nullable Transaction suspendedOuter,
            @Nullable Transaction enclosing,
            ConnectionUse connection,
            @Nullable Duration began) {
        this.transactions = transactions;
        this.suspendedOuter = suspendedOuter;
        this.enclosing = enclosing;
        this.connection = connection;
        boolean readsUncommitted = Objects.equals(
                TransactionSynchronizationManager.getCurrentTransactionIsolationLevel(),
                TransactionDefinition.ISOLATION_READ_UNCOMMITTED);
        this.began = readsUncommitted ? null : enclosing == null ? began : enclosing.began;
        this.readOnly = TransactionSynchronizationManager.isCurrentTransactionReadOnly();
        this.loads = enclosing == null ? new PendingLoads() : enclosing.loads;
    }

    @Nullable
    Duration began() {
        return began;
    }

    boolean isReadOnly() {
        return readOnly;
    }

    boolean isSuspended() {
        return suspended;
    }

    /** Whether a query on this thread can still be a part of it. */
    boolean isInUse() {
        return !ended && (!suspended || connection.isOnThread());
    }

    boolean mayHoldLocks() {
        return !ended && !readOnly && connection.mayHaveRunStatement();
    }

    // Reading

    /** Whether the cache's value for the key is out of date for this transaction. */
    boolean hasChanged(Engine<?> cache, Key key) {
        return writes.covers(cache, key) || (enclosing != null && enclosing.hasChanged(cache, key));
    }

    boolean hasWritten() {
        return !writes.isEmpty() || (enclosing != null && enclosing.hasWritten());
    }

    /** A copy of what this transaction has put, or else has loaded since anyone last evicted the key. */
    @Nullable
    ValueWrapper find(NamedCache cache, Key key) {
        Encoded put = writes.find(cache.engine, key);
        Encoded own = put == null ? loads.find(cache.engine, key) : put;
        return own == null ? null : cache.decode(own.bytes());
    }

    /** Ends the claim now if the value can hold only committed data, and otherwise when the transaction ends. */
    void loaded(CacheKey key, Claim<Object> claim, @Nullable Object value, Lifetime lifetime) {
        if (seesOnlyCommittedData()) {
            claim.complete(value, lifetime);
            if (!claim.isCached() && !loads.isFull()) {
                loads.add(key, claim, () -> true);
            }
        } else if (loads.isFull()) {
            key.cache()
                    .warn(
                            "Cache '{}' does not keep all that a transaction loads, because that must wait for the"
                                    + " commit and has reached 4 MB. A read-only transaction has no such limit.",
                            key.cache().name());
            claim.discard();
        } else if (claim.hold(value, lifetime)) {
            loads.add(key, claim, key.cache().unchangedCheck(value));
        }
    }

    void releaseWaiters() {
        loads.releaseWaiters();
    }

    // Writing

    void missed(Engine<?> cache, Key key) {
        if (missed.size() < MAX_MISSED) {
            missed.add(Map.entry(cache, key));
        }
    }

    Write.Kind kindOfPut(Engine<?> cache, Key key) {
        if (hasChanged(cache, key) || !missed.contains(Map.entry(cache, key))) {
            return Write.Kind.CHANGE;
        }
        return readOnly ? Write.Kind.FILL : Write.Kind.FILL_OR_CHANGE;
    }

    void write(Write write) {
        if (write.isOfTag()) {
            loads.dropAll();
        } else {
            loads.drop(write.cache(), write.clears() == null ? write.key() : null);
        }
        // There is no one moment at which a value that two managers' transactions have made is committed.
        writes.add(enclosing == null ? write : write.asEviction());
        if (enclosing != null) {
            enclosing.write(write.asEviction());
        }
    }

    /** For undoing a write that could not wait for the commit. */
    void onRollback(Write eviction) {
        undo.add(eviction);
    }

    // Spring's callbacks

    /** First, so that the host's own callbacks find the caches up to date. */
    @Override
    public int getOrder() {
        return HIGHEST_PRECEDENCE;
    }

    @Override
    public void suspend() {
        suspended = true;
        Claim.threadHasConnection(false);
    }

    @Override
    public void resume() {
        suspended = false;
        Claim.threadHasConnection(connection.isHeld());
    }

    @Override
    public void savepoint(Object savepoint) {
        connection.assumeUsed();
    }

    @Override
    public void savepointRollback(Object savepoint) {
        forgetValues();
    }

    @Override
    public void afterCommit() {
        end();
    }

    /** Evictions are made after a rollback too, because the method may have changed more than the database. */
    @Override
    public void afterCompletion(int status) {
        transactions.completed(this);
        if (status != STATUS_COMMITTED) {
            forgetValues();
        }
        end();
    }

    private boolean seesOnlyCommittedData() {
        return readOnly && writes.isEmpty() && (enclosing == null || enclosing.seesOnlyCommittedData());
    }

    private void forgetValues() {
        writes.forgetValues();
        loads.dropAll();
        undo.send(null).awaitAfterTransaction();
    }

    private void end() {
        if (ended) {
            return;
        }
        ended = true;
        if (began == null) {
            writes.forgetValues();
        }
        SentWrites sent = writes.send(began);
        // Before the wait, because other instances' callers may be waiting for these.
        if (enclosing == null) {
            loads.publish(writes);
        }
        sent.awaitAfterTransaction();
    }
}
