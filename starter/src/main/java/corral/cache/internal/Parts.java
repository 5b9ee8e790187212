package corral.cache.internal;

import corral.cache.Scheduler;

/** The collaborators that every request of one cache shares. */
record Parts<V>(
        Entries<V> entries,
        Leases<V> leases,
        Loads<V> loads,
        Threads threads,
        Scheduler scheduler,
        Listener listener) {}
