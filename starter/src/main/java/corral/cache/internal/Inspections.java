package corral.cache.internal;

import corral.cache.Cache.Inspection;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** Looks at a key without loading it, and without leaving anything behind. */
record Inspections<V>(Entries<V> entries) {

    Inspection inspect(String key, ActiveSettings settings) {
        KeyState<V> held = entries.near().find(key);
        Inspection.Held nearCopy = held == null ? null : describe(held.copy(), held);
        boolean loading = held != null && held.flight() != null;
        try {
            entries.changes().connect();
            Duration asked = entries.scheduler().now();
            Store.Snapshot shared = entries.store().read(key, 0, true, null);
            Validity scratch = new Validity(entries.near().marks, 0);
            scratch.advance(shared.invalidatedAt(), shared.markedAt(), asked);
            return new Inspection(
                    nearCopy,
                    describe(entries.copyOf(shared, asked, settings), scratch),
                    loading,
                    shared.holder() != Store.Holder.NOBODY,
                    shared.invalidatedAt() > 0,
                    true);
        } catch (StoreException away) {
            return new Inspection(nearCopy, null, loading, false, false, false);
        }
    }

    private Inspection.@Nullable Held describe(@Nullable Copy<V> copy, Validity validity) {
        return copy == null || !validity.isValid(copy)
                ? null
                : new Inspection.Held(copy.age(entries.scheduler().now()), copy.freshFor(), validity.isMarked(copy));
    }
}
