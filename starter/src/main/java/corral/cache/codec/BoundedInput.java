package corral.cache.codec;

import com.esotericsoftware.kryo.io.Input;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One entry's bytes. It keeps the memory and time that reading takes in proportion to them, whatever they claim. */
final class BoundedInput extends Input {

    /** Whether the bytes have just been written, and are read to see that they can be. */
    final boolean trial;

    /** To be run once every object of the value has all its fields. */
    final List<Runnable> whenWhole = new ArrayList<>();

    private long elements;
    private long hashSteps;

    BoundedInput(byte[] bytes, boolean trial) {
        super(bytes);
        this.trial = trial;
        // An element that is not null takes a byte or more. Those under Java serialization are counted twice.
        elements = 100_000 + 2L * bytes.length;
        hashSteps = 1_000_000 + 16L * bytes.length;
    }

    /** Kryo reads the length of a string or a list with this. */
    @Override
    public int readVarIntFlag(boolean positive) {
        return claim(super.readVarIntFlag(positive));
    }

    /** Call this before making room for as many elements as the bytes say. */
    int claim(long count) {
        elements -= count;
        if (count < 0 || elements < 0) {
            throw new Refusal("It claims more elements than its bytes can hold.");
        }
        return (int) count;
    }

    /** Call this before hashing. Sets that share subsets take little room, and 2^depth steps to hash. */
    void claimHashOf(@Nullable Object object) {
        if (--hashSteps < 0) {
            throw new Refusal("Its sets or map keys share so many parts that hashing them would not end.");
        }
        if (object != null && (object instanceof Record || Classes.isJdk(object.getClass()))) {
            for (Object part : partsOf(object)) {
                claimHashOf(part);
            }
        }
    }

    private static @Nullable Object[] partsOf(Object object) {
        try {
            return Classes.partsOf(object);
        } catch (RuntimeException wrapsALazyCollection) {
            return new Object[0];
        }
    }
}
