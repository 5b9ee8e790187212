package corral.cache.codec;

import com.esotericsoftware.kryo.io.Input;
import com.esotericsoftware.kryo.io.Output;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.Arrays;
import java.util.Comparator;
import org.jspecify.annotations.Nullable;
import org.objenesis.instantiator.ObjectInstantiator;
import org.objenesis.instantiator.sun.SunReflectionFactoryInstantiator;
import org.objenesis.instantiator.sun.SunReflectionFactorySerializationInstantiator;

/** Copies an object field by field, without its transient fields and without calling its constructors. */
final class BeanSerializer extends ValueSerializer<Object> {

    private final ObjectInstantiator<?> instantiator;
    private final Slot[] slots;
    private final @Nullable Method readResolve;

    BeanSerializer(Class<?> type) {
        this.instantiator = instantiator(type);
        this.readResolve = Classes.hook(type, "readResolve");
        // Scalars come first, so that an object in a cycle has its id by the time that a set hashes it.
        this.slots = Classes.fields(type).stream()
                .filter(field -> !Modifier.isTransient(field.getModifiers()))
                .sorted(Comparator.comparing(field -> !Classes.isScalar(field.getType())))
                .map(field -> Slot.of(type, field))
                .toArray(Slot[]::new);
    }

    /** As in Java serialization, a Serializable class's first superclass that is not is constructed. */
    private static ObjectInstantiator<?> instantiator(Class<?> type) {
        boolean constructsSuperclass = Classes.isSerializable(type)
                && Classes.hierarchy(type).stream()
                        .filter(level -> !Classes.isSerializable(level))
                        .findFirst()
                        .filter(level -> Arrays.stream(level.getDeclaredConstructors())
                                .anyMatch(constructor -> constructor.getParameterCount() == 0))
                        .isPresent();
        return constructsSuperclass
                ? new SunReflectionFactorySerializationInstantiator<>(type)
                : new SunReflectionFactoryInstantiator<>(type);
    }

    @Override
    void writeValue(ValueKryo kryo, Output output, Object bean) throws IllegalAccessException {
        for (Slot slot : slots) {
            slot.write(kryo, output, bean);
        }
    }

    @Override
    @Nullable
    Object readValue(ValueKryo kryo, Input input) throws ReflectiveOperationException {
        Object bean = instantiator.newInstance();
        kryo.references.setReadObject(kryo.references.current(), bean);
        for (Slot slot : slots) {
            slot.readInto(kryo, input, bean);
        }
        return readResolve == null ? bean : readResolve.invoke(bean);
    }
}
