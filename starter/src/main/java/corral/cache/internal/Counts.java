package corral.cache.internal;

import java.util.concurrent.atomic.LongAdder;

/** One cache's running totals on this instance. */
public final class Counts {

    /** Reads that were answered without waiting for a load. */
    public final LongAdder hits = new LongAdder();

    public final LongAdder misses = new LongAdder();

    /** Values stored, whether loaded or put. */
    public final LongAdder puts = new LongAdder();

    /** Near copies dropped to make room. */
    public final LongAdder evictions = new LongAdder();

    public final LongAdder invalidations = new LongAdder();
    public final LongAdder marks = new LongAdder();

    /** Results that the store turned away, or kept only for those who were waiting. */
    public final LongAdder fenced = new LongAdder();

    public final LongAdder lostLeases = new LongAdder();
    public final LongAdder limiterRefusals = new LongAdder();
    public final LongAdder breakerRefusals = new LongAdder();
}
