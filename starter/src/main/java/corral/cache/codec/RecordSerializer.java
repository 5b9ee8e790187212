package corral.cache.codec;

import com.esotericsoftware.kryo.io.Input;
import com.esotericsoftware.kryo.io.Output;
import java.lang.reflect.Constructor;
import java.lang.reflect.Method;
import org.jspecify.annotations.Nullable;

/** Copies a record through its canonical constructor. */
final class RecordSerializer extends ValueSerializer<Object> {

    private final Constructor<?> constructor;
    private final Slot[] slots;
    private final @Nullable Method readResolve;

    RecordSerializer(Class<?> type) {
        this.constructor = Classes.canonicalConstructor(type);
        this.slots =
                Classes.fields(type).stream().map(field -> Slot.of(type, field)).toArray(Slot[]::new);
        this.readResolve = Classes.hook(type, "readResolve");
    }

    @Override
    void writeValue(ValueKryo kryo, Output output, Object value) throws IllegalAccessException {
        for (Slot slot : slots) {
            slot.write(kryo, output, value);
        }
    }

    @Override
    @Nullable
    Object readValue(ValueKryo kryo, Input input) throws ReflectiveOperationException {
        @Nullable Object[] components = new Object[slots.length];
        for (int i = 0; i < slots.length; i++) {
            components[i] = slots[i].read(kryo, input);
        }
        Object value = constructor.newInstance(components);
        if (kryo.isTrial()) {
            for (int i = 0; i < slots.length; i++) {
                requireKept(slots[i], components[i], value);
            }
        }
        return readResolve == null ? value : readResolve.invoke(value);
    }

    private static void requireKept(Slot slot, @Nullable Object given, Object value) throws IllegalAccessException {
        if (given != null
                && Classes.isScalar(given.getClass())
                && !given.equals(slot.field().get(value))) {
            throw new Refusal(
                    "The constructor of %s changes '%s' each time, so a copy would differ. Do that in a factory method.",
                    value.getClass().getName(), slot.field().getName());
        }
    }
}
