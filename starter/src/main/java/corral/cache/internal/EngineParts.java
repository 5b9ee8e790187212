package corral.cache.internal;

import corral.cache.Scheduler;
import java.util.Set;

/** The objects that every read of one cache shares. */
record EngineParts<V>(
        String name,
        Membership membership,
        Entries<V> entries,
        EntryWriter<V> writer,
        Leases<V> leases,
        Guard guard,
        Set<Claim<V>> openClaims,
        Workers workers,
        Connections connections,
        Scheduler scheduler,
        Listener listener,
        Warnings warnings,
        Uncached uncached) {}
