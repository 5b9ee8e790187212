package corral.cache.internal;

/** How many bytes of heap things take on a 64-bit HotSpot JVM. */
public final class HeapSize {

    /** HotSpot sets this property only while it compresses references, as it does by default in a heap under 32 GB. */
    public static final int REFERENCE = System.getProperty("java.vm.compressedOopsMode") == null ? 8 : 4;

    /** A hash map's node, and its share of the table. */
    public static final long MAP_ENTRY = ofObject(3, 4) + 2L * REFERENCE;

    private static final int HEADER = 12;

    private HeapSize() {}

    public static long ofObject(long references, long otherBytes) {
        return (HEADER + references * REFERENCE + otherBytes + 7) & ~7;
    }

    public static long ofReferences(long count) {
        return ofObject(count, Integer.BYTES);
    }

    public static long ofBytes(long count) {
        return ofObject(0, Integer.BYTES + count);
    }

    /** A string takes one byte for each character if all of them are Latin-1, and otherwise two. */
    public static long ofText(String text) {
        int bits = 0;
        for (int i = 0; i < text.length(); i++) {
            bits |= text.charAt(i);
        }
        return ofObject(1, 6) + ofBytes(text.length() * (bits > 0xFF ? 2L : 1L));
    }
}
