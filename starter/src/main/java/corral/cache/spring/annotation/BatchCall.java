package corral.cache.spring.annotation;

import corral.cache.internal.Batch;
import corral.cache.internal.Caller;
import corral.cache.internal.Hit;
import corral.cache.internal.Key;
import corral.cache.spring.annotation.CorralCacheInterceptor.Operation;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.springframework.cache.Cache.ValueWrapper;

/** One call of a {@code @CacheableEach} method. Each id is treated as a {@link CacheableCall} of its own, apart from the load. */
final class BatchCall {

    /** One id, with its key as Spring and as the engine know it. No two of a call have equal ids. */
    static final class Item {
        final @Nullable Object id;
        private final Object given;
        private final Key key;
        private volatile @Nullable Object value;

        private Item(@Nullable Object id, Object given, Key key) {
            this.id = id;
            this.given = given;
            this.key = key;
        }
    }

    /** What the engine's batches have in common when the loader is one of the host's methods. */
    abstract class OfItems implements Batch<Item, Object> {

        @Override
        public Key keyOf(Item item) {
            return item.key;
        }

        @Override
        public Batch.@Nullable Blocking<Item, Object> inBackground() {
            return repetition.isPossible(cache) ? new InBackground() : null;
        }
    }

    final NamedCache cache;

    private final Operation operation;
    private final BatchSignature signature;
    private final String prefix;
    private final List<Item> items;
    private final Repetition repetition;
    private final Function<@Nullable Object[], @Nullable Object> method;

    private BatchCall(
            NamedCache cache,
            Operation operation,
            BatchSignature signature,
            String prefix,
            List<Item> items,
            Repetition repetition,
            Function<@Nullable Object[], @Nullable Object> method) {
        this.cache = cache;
        this.operation = operation;
        this.signature = signature;
        this.prefix = prefix;
        this.items = items;
        this.repetition = repetition;
        this.method = method;
    }

    /**
     * Returns null if nothing can be cached under one of the keys.
     *
     * @param method runs it with some arguments, and throws only {@code ThrowableWrapper}
     */
    static @Nullable BatchCall of(
            NamedCache cache,
            Operation operation,
            BatchSignature signature,
            List<@Nullable Object> ids,
            Repetition repetition,
            Function<@Nullable Object[], @Nullable Object> method) {
        String prefix = cache.rules.computedPrefix();
        List<Item> items = new ArrayList<>(ids.size());
        for (Object id : new LinkedHashSet<>(ids)) {
            Object given = operation.keyOf(signature.ids, id);
            Key key = cache.keyOf(prefix, given);
            if (key == null) {
                return null;
            }
            items.add(new Item(id, given, key));
        }
        return new BatchCall(cache, operation, signature, prefix, items, repetition, method);
    }

    /** On the caller's thread, which also runs the method. */
    Object get() {
        List<Item> missing = withoutHits();
        if (!missing.isEmpty()) {
            Transaction transaction = cache.transactions.current();
            Map<Item, SyncCaller> callers = new LinkedHashMap<>();
            for (Item item : missing) {
                CacheableCall call = callOf(item);
                ValueWrapper own = call.findIn(transaction);
                if (own == null) {
                    callers.put(item, new SyncCaller(call, transaction));
                } else {
                    found(item, own.get());
                }
            }
            cache.engine
                    .batches()
                    .read(List.copyOf(callers.keySet()), new OnThisThread(callers, transaction), BatchCall::found);
        }
        return result();
    }

    /** The same call with no value found yet, for one more subscription to its publisher. */
    BatchCall again() {
        List<Item> fresh = items.stream()
                .map(item -> new Item(item.id, item.given, item.key))
                .toList();
        return new BatchCall(cache, operation, signature, prefix, fresh, repetition, method);
    }

    List<Item> items() {
        return items;
    }

    /** Takes the plain hits, and returns the others. It never blocks. */
    List<Item> withoutHits() {
        List<Item> missing = new ArrayList<>();
        for (Item item : items) {
            Hit<Object> hit = cache.plainHit(item.key);
            if (hit != null && signature.valueType.fits(hit.value())) {
                found(item, hit.value());
            } else {
                missing.add(item);
            }
        }
        return missing;
    }

    boolean isChangedIn(@Nullable Transaction transaction) {
        return transaction != null && items.stream().anyMatch(item -> transaction.hasChanged(cache.engine, item.key));
    }

    static void found(Item item, @Nullable Object cached) {
        item.value = ValueType.valueIn(cached);
    }

    Object result() {
        Map<@Nullable Object, @Nullable Object> byId = new LinkedHashMap<>(items.size() * 4 / 3 + 1);
        items.forEach(item -> byId.put(item.id, item.value));
        return signature.resultOf(byId);
    }

    CacheableCall callOf(Item item) {
        Operation ofItem =
                operation.with(signature.ids.with(repetition.original().getArguments(), item.id));
        CacheKey key = new CacheKey(cache, item.given, prefix, item.key, ofItem);
        return new CacheableCall(
                List.of(key), repetition.method(), signature.valueType, () -> run(List.of(item)), null);
    }

    /** Runs the method for these. */
    @Nullable
    Object run(List<Item> some) {
        return method.apply(argumentsFor(some));
    }

    /** Shares out what the method has returned for these. */
    Map<Item, @Nullable Object> valuesOf(List<Item> some, @Nullable Object result) {
        Map<@Nullable Object, @Nullable Object> byId = signature.byId(result, this::idOf);
        Map<Item, @Nullable Object> values = new HashMap<>();
        some.forEach(item -> values.put(item, byId.remove(item.id)));
        // The engine refuses a result with an id that it did not ask for.
        byId.forEach((id, value) -> values.put(new Item(id, "", Key.of("")), value));
        return values;
    }

    private @Nullable Object idOf(Object element) {
        try {
            return operation.evaluate(signature.resultId, element);
        } catch (RuntimeException cause) {
            throw EntryExpressions.failure("resultId", repetition.method().toString(), cause);
        }
    }

    private @Nullable Object[] argumentsFor(List<Item> some) {
        List<@Nullable Object> ids = new ArrayList<>(some.size());
        some.forEach(item -> ids.add(item.id));
        return signature.ids.with(repetition.original().getArguments(), signature.ids.collectionOf(ids));
    }

    private final class OnThisThread extends OfItems implements Batch.Blocking<Item, Object> {
        private final Map<Item, SyncCaller> callers;
        private final @Nullable Transaction transaction;

        OnThisThread(Map<Item, SyncCaller> callers, @Nullable Transaction transaction) {
            this.callers = callers;
            this.transaction = transaction;
        }

        @Override
        public SyncCaller callerOf(Item item) {
            return Objects.requireNonNull(callers.get(item));
        }

        @Override
        public Map<Item, @Nullable Object> load(List<Item> some) {
            boolean unsaved = SyncCaller.seesUnsavedChanges(transaction);
            some.forEach(item -> callerOf(item).sawUnsavedChanges = unsaved);
            return valuesOf(some, run(some));
        }
    }

    private final class InBackground extends OfItems implements Batch.Blocking<Item, Object> {

        @Override
        public Caller<Object> callerOf(Item item) {
            return new DetachedCaller(
                    callOf(item), null, key -> key.hasThisThreadsPrefix() && key.isThisThreadsKey(), true);
        }

        @Override
        public Map<Item, @Nullable Object> load(List<Item> some) {
            Repetition.Run run = repetition.start(cache, argumentsFor(some));
            var unused = run.ended()
                    .orTimeout(cache.engine.properties().queryTimeout().toNanos(), TimeUnit.NANOSECONDS);
            return valuesOf(some, run.result());
        }
    }
}
