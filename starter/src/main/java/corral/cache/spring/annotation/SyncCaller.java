package corral.cache.spring.annotation;

import corral.cache.internal.Caller;
import corral.cache.internal.Claim;
import corral.cache.internal.Hit;
import corral.cache.internal.Lifetime;
import java.time.Duration;
import org.jspecify.annotations.Nullable;
import org.springframework.cache.Cache.ValueWrapper;

/** A call whose thread waits for the value. If it falls to this call to load, the method runs on that thread. */
final class SyncCaller extends MethodCaller implements Caller.Blocking<Object> {

    private final Transactions transactions;
    private final @Nullable Transaction transaction;

    /** Whether the method may read data from before it starts, from a transaction's snapshot or a session. */
    private final boolean seesOlderData;

    /** How old that data may be, or null if that is not known. */
    private final @Nullable Duration dataAsOf;

    /** Is set before the method runs. */
    boolean sawUnsavedChanges;

    SyncCaller(CacheableCall call, @Nullable Transaction transaction) {
        super(call);
        this.transactions = call.cache().transactions;
        this.transaction = transaction;
        this.seesOlderData = transaction != null || Sessions.holdEntities();
        this.dataAsOf = seesOlderData ? transactions.dataAsOf() : null;
    }

    static @Nullable Object get(CacheableCall call) {
        return ValueType.valueIn(find(call));
    }

    private static @Nullable Object find(CacheableCall call) {
        Hit<Object> hit = call.plainHit();
        if (hit != null) {
            return hit.value();
        }
        Transaction transaction = call.cache().transactions.current();
        ValueWrapper own = call.findIn(transaction);
        if (own != null) {
            return own.get();
        }
        SyncCaller caller = new SyncCaller(
                call.narrowed(key -> transaction == null || !transaction.hasChanged(key.engine(), key.key())),
                transaction);
        return caller.key.engine().read(caller.key.key(), caller).value();
    }

    /** A transaction that may write will save such changes, and shares nothing before it has. */
    static boolean seesUnsavedChanges(@Nullable Transaction transaction) {
        return (transaction == null || transaction.isReadOnly()) && Sessions.holdUnsavedChanges();
    }

    @Override
    public @Nullable Object load(String text) {
        sawUnsavedChanges = seesUnsavedChanges(transaction);
        return call.method().get();
    }

    @Override
    void keep(CacheKey filled, Claim<Object> claim, @Nullable Object value, Lifetime lifetime) {
        if (sawUnsavedChanges || !mayShare()) {
            call.cache()
                    .warn(
                            "What {} loads is not shared. Its JPA session holds unsaved changes or entities of unknown"
                                    + " age, or its transaction reads uncommitted data or has a manager that is not a"
                                    + " bean.",
                            call.name());
        }
        if (sawUnsavedChanges) {
            claim.discard();
        } else if (transaction == null) {
            claim.complete(value, lifetime);
        } else {
            transaction.loaded(filled, claim, value, lifetime);
        }
    }

    @Override
    public boolean mayUseCache() {
        return transaction == null || !transaction.hasChanged(key.engine(), key.key());
    }

    @Override
    public boolean mayShare() {
        return !seesOlderData || dataAsOf != null;
    }

    @Override
    public @Nullable Duration seesDataAsOf() {
        return dataAsOf;
    }

    @Override
    public boolean holdsConnection() {
        return transactions.holdConnection();
    }

    @Override
    public boolean mayHoldLocks() {
        return transactions.mayHoldLocks();
    }

    /** T1 has loaded key A and wants B, and T2 has loaded B and wants A. Neither would get to its commit. */
    @Override
    public void beforeWaiting() {
        transactions.releaseWaiters();
    }
}
