package corral.cache.internal;

/** How one cache is doing on this instance, for meters and health. */
public record Vitals(
        Counts counts,
        Guard guard,
        boolean breakerOpen,
        DependencyState leases,
        int queuedChanges,
        long nearKeys,
        long nearBytes,
        long nearLimit) {}
