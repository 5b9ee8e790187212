package corral.cache.codec;

import com.esotericsoftware.kryo.io.Input;
import com.esotericsoftware.kryo.io.Output;
import java.lang.reflect.Constructor;
import java.lang.reflect.Method;
import org.jspecify.annotations.Nullable;

/** Copies a record through its canonical constructor. */
final class RecordSerializer extends ValueSerializer<Object> {

    private final Constructor<?> constructor;
    private final FieldCopier[] copiers;
    private final @Nullable Method readResolve;

    RecordSerializer(Class<?> type) {
        this.constructor = Classes.canonicalConstructor(type);
        this.copiers = FieldCopier.allOf(type).toArray(FieldCopier[]::new);
        this.readResolve = Classes.hook(type, "readResolve");
    }

    @Override
    void writeValue(ValueKryo kryo, Output output, Object value) throws IllegalAccessException {
        for (FieldCopier copier : copiers) {
            copier.write(kryo, output, value);
        }
    }

    @Override
    @Nullable
    Object readValue(ValueKryo kryo, Input input) throws ReflectiveOperationException {
        @Nullable Object[] components = new Object[copiers.length];
        for (int i = 0; i < copiers.length; i++) {
            components[i] = copiers[i].read(kryo, input);
        }
        Object value = constructor.newInstance(components);
        if (kryo.isTrial()) {
            for (int i = 0; i < copiers.length; i++) {
                requireKept(copiers[i], components[i], value);
            }
        }
        return readResolve == null ? value : readResolve.invoke(value);
    }

    private static void requireKept(FieldCopier copier, @Nullable Object given, Object value)
            throws IllegalAccessException {
        if (given != null
                && Classes.isScalar(given.getClass())
                && !given.equals(copier.field().get(value))) {
            throw new Refusal(
                    "The constructor of %s changes '%s' each time, so a copy would differ. Do that in a factory method.",
                    value.getClass().getName(), copier.field().getName());
        }
    }
}
