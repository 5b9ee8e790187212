package corral.cache.codec;

import java.lang.reflect.Field;
import java.util.Collection;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ReflectionUtils;

/** Keeps the memory and time that reading takes in proportion to the bytes, whatever they claim. */
final class Budget {

    private long elements;
    private long hashSteps;

    void start(int length) {
        // Each element takes a byte or more. Those under Java serialization are counted twice.
        elements = 2L * length;
        hashSteps = 1_000_000 + 16L * length;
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
        if (object instanceof Record) {
            for (Field field : Classes.fields(object.getClass())) {
                claimHashOf(Classes.isOpen(field) ? ReflectionUtils.getField(field, object) : null);
            }
        } else if (object == null || !Classes.isJdk(object.getClass())) {
            return;
        } else if (object instanceof Collection<?> collection) {
            collection.forEach(this::claimHashOf);
        } else if (object instanceof Map<?, ?> map) {
            map.entrySet().forEach(this::claimHashOf);
        } else if (object instanceof Map.Entry<?, ?> entry) {
            claimHashOf(entry.getKey());
            claimHashOf(entry.getValue());
        } else if (object instanceof Optional<?> optional) {
            claimHashOf(optional.orElse(null));
        }
    }
}
