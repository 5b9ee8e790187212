package corral.cache.internal;

/**
 * A value's two stamps, which are usually the same. See {@link Validity}.
 *
 * @param stamp is compared with its key's invalidations
 * @param dataStamp is compared with its cache's clears, and with refresh marks
 */
record Stamps(long stamp, long dataStamp) {

    /** For a value that may have been read before an invalidation. */
    static final Stamps TOO_OLD = new Stamps(0, 0);
}
