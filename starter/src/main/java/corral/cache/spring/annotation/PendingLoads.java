package corral.cache.spring.annotation;

import corral.cache.internal.Claim;
import corral.cache.internal.Claims;
import corral.cache.internal.Encoded;
import corral.cache.internal.Engine;
import corral.cache.internal.Key;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** The values that a transaction has loaded, and that the cache does not have yet. It can read them again from here. */
final class PendingLoads {

    private static final long MAX_BYTES = 4 << 20;

    /** What a claim and its flight take, apart from the value. */
    private static final int BYTES_PER_LOAD = 600;

    /** A write reaches all of a text's variants, so only the one that was loaded last is kept. */
    private record Text(Engine<?> cache, String text) {}

    /** @param isUnchanged whether the object that the method returned is still as it was then */
    private record Load(Key key, Claim<Object> claim, BooleanSupplier isUnchanged, int bytes) {}

    private final Map<Text, Load> loads = new LinkedHashMap<>();

    /** The claims that other callers may still be waiting for. */
    private final Set<Claim<Object>> awaited = new LinkedHashSet<>();

    private long bytes;

    boolean isFull() {
        return bytes >= MAX_BYTES;
    }

    /** @param claim one that holds its value */
    void add(CacheKey key, Claim<Object> claim, BooleanSupplier isUnchanged) {
        drop(key.engine(), key.key());
        int keyBytes = key.key().text().length() + key.key().variant().length();
        Load load = new Load(key.key(), claim, isUnchanged, BYTES_PER_LOAD + keyBytes + claim.valueBytes());
        loads.put(new Text(key.engine(), key.key().text()), load);
        awaited.add(claim);
        bytes += load.bytes();
    }

    /** Returns null, and gives up the claim, if the key may have been invalidated since it was loaded. */
    @Nullable
    Encoded find(Engine<?> cache, Key key) {
        Load load = loads.get(new Text(cache, key.text()));
        if (load == null || !load.key().equals(key)) {
            return null;
        }
        Encoded value = load.claim().valueIfCurrent();
        if (value == null) {
            drop(cache, key);
        }
        return value;
    }

    /** @param key null for every key of the cache */
    void drop(Engine<?> cache, @Nullable Key key) {
        if (key != null) {
            discard(loads.remove(new Text(cache, key.text())));
            return;
        }
        List.copyOf(loads.keySet()).stream()
                .filter(each -> each.cache() == cache)
                .forEach(each -> discard(loads.remove(each)));
    }

    void dropAll() {
        List.copyOf(loads.keySet()).forEach(each -> discard(loads.remove(each)));
    }

    /** Stops others from waiting for the commit. The values are still published then. */
    void releaseWaiters() {
        awaited.forEach(Claim::releaseWaiters);
        awaited.clear();
    }

    /** After the commit. What was loaded beside a write to its key may be a state that was never committed. */
    void publish(PendingWrites writes) {
        Map<Engine<?>, List<Claim<Object>>> unchanged = new LinkedHashMap<>();
        loads.forEach((key, load) -> {
            if (writes.covers(key.cache(), load.key())) {
                load.claim().discard();
            } else if (load.isUnchanged().getAsBoolean()) {
                unchanged
                        .computeIfAbsent(key.cache(), absent -> new ArrayList<>())
                        .add(load.claim());
            } else {
                load.claim().discard();
                key.cache()
                        .warnings()
                        .once(
                                "Cache '{}' does not keep a value that was changed between its load and the commit.",
                                key.cache().name());
            }
        });
        loads.clear();
        unchanged.values().forEach(Claims::publish);
    }

    private void discard(@Nullable Load load) {
        if (load != null) {
            bytes -= load.bytes();
            awaited.remove(load.claim());
            load.claim().discard();
        }
    }
}
