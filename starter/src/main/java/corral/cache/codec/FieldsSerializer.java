package corral.cache.codec;

import com.esotericsoftware.kryo.Kryo;
import com.esotericsoftware.kryo.Serializer;
import com.esotericsoftware.kryo.io.Input;
import com.esotericsoftware.kryo.io.Output;
import java.lang.reflect.Constructor;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.Arrays;
import java.util.Comparator;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.objenesis.instantiator.ObjectInstantiator;
import org.objenesis.instantiator.sun.SunReflectionFactoryInstantiator;
import org.objenesis.instantiator.sun.SunReflectionFactorySerializationInstantiator;
import org.springframework.util.ReflectionUtils;

/**
 * Copies a record through its canonical constructor, and any other object field by field. Kryo's own FieldSerializer is
 * not used because it sets fields through sun.misc.Unsafe, with no check of their types. Planted bytes could then put
 * any object in any field.
 */
final class FieldsSerializer extends Serializer<Object> {

    private static final Set<String> LOGGERS = Set.of("Log", "Logger");

    private final Field[] fields;

    /** The serializer of each primitive field, whose class need not be written. */
    private final @Nullable Serializer<Object>[] primitives;

    private final @Nullable Constructor<?> constructor;
    private final @Nullable ObjectInstantiator<?> instantiator;

    /** Where Hibernate's bytecode enhancement keeps track of lazy attributes, which are null until they are loaded. */
    private final @Nullable Field lazyAttributes;

    @SuppressWarnings({"unchecked", "rawtypes"}) // Kryo's signatures are raw.
    FieldsSerializer(Class<?> type, Serializers serializers) {
        if (type.isHidden() || Classes.hidesState(type)) {
            throw new Refusal(
                    "%s is not Serializable, and is a lambda or hides its state. Make the field that holds it"
                            + " transient, or cache a record of the data that callers need.",
                    type.getName());
        }
        Object singleton = Classes.kotlinObject(type);
        // Scalars come first, so that an object in a cycle has its id by the time that a set hashes it.
        this.fields = (singleton == null ? copiedFields(type) : Stream.<Field>empty())
                .sorted(Comparator.comparing(field -> !type.isRecord() && !Classes.isScalar(field.getType())))
                .toArray(Field[]::new);
        this.primitives = Stream.of(fields)
                .map(field -> field.getType().isPrimitive()
                        ? serializers.of(field.getType()).getSerializer()
                        : null)
                .toArray(Serializer[]::new);
        this.constructor = type.isRecord() ? Classes.canonicalConstructor(type) : null;
        this.instantiator = singleton != null ? () -> singleton : type.isRecord() ? null : instantiatorOf(type);
        this.lazyAttributes = Classes.fields(type).stream()
                .filter(field -> field.getName().equals("$$_hibernate_attributeInterceptor"))
                .findFirst()
                .orElse(null);
    }

    /**
     * Java serialization leaves the fields of a superclass that is not Serializable to its constructor. Here they are
     * copied, because they often hold an id. Only a logger is left to the constructor.
     */
    static Stream<Field> copiedFields(Class<?> type) {
        return Classes.fields(type).stream()
                .filter(field -> Classes.isOpen(field) && !Modifier.isTransient(field.getModifiers()))
                .filter(field -> Classes.isSerializable(field.getDeclaringClass())
                        || !LOGGERS.contains(field.getType().getSimpleName())
                        || !Classes.constructsSuperclass(type));
    }

    private static ObjectInstantiator<?> instantiatorOf(Class<?> type) {
        return Classes.constructsSuperclass(type)
                ? new SunReflectionFactorySerializationInstantiator<>(type)
                : new SunReflectionFactoryInstantiator<>(type);
    }

    @Override
    public void write(Kryo kryo, Output output, Object value) {
        Object lazy = lazyAttributes == null ? null : ReflectionUtils.getField(lazyAttributes, value);
        if (lazy != null && Boolean.TRUE.equals(Classes.call(lazy, "hasAnyUninitializedAttributes"))) {
            throw new Refusal.CopyWouldDiffer(value.getClass().getName() + " has lazy attributes that are not loaded,"
                    + " and would be null in a copy. Fetch them, or cache a record of the data that callers need.");
        }
        for (int i = 0; i < fields.length; i++) {
            Serializer<Object> primitive = primitives[i];
            if (primitive != null) {
                primitive.write(kryo, output, ReflectionUtils.getField(fields[i], value));
            } else {
                kryo.writeClassAndObject(output, ReflectionUtils.getField(fields[i], value));
            }
        }
    }

    @Override
    public Object read(Kryo kryo, Input input, Class<?> type) {
        if (instantiator == null) {
            return readRecord(kryo, (BoundedInput) input, Objects.requireNonNull(constructor));
        }
        Object value = instantiator.newInstance();
        kryo.reference(value);
        for (int i = 0; i < fields.length; i++) {
            ReflectionUtils.setField(fields[i], value, readField(kryo, input, i));
        }
        return value;
    }

    private Object readRecord(Kryo kryo, BoundedInput input, Constructor<?> canonical) {
        @Nullable Object[] components = new Object[fields.length];
        Arrays.setAll(components, i -> readField(kryo, input, i));
        Object value;
        try {
            value = canonical.newInstance(components);
        } catch (ReflectiveOperationException rejected) {
            throw new IllegalStateException(rejected);
        }
        for (int i = 0; input.trial && i < fields.length; i++) {
            Object given = components[i];
            if (given != null
                    && Classes.isScalar(given.getClass())
                    && !given.equals(ReflectionUtils.getField(fields[i], value))) {
                throw new Refusal.CopyWouldDiffer(
                        "The constructor of %s changes '%s' each time. Do that in a factory method."
                                .formatted(value.getClass().getName(), fields[i].getName()));
            }
        }
        return value;
    }

    private @Nullable Object readField(Kryo kryo, Input input, int i) {
        Serializer<Object> primitive = primitives[i];
        return primitive != null ? primitive.read(kryo, input, Object.class) : kryo.readClassAndObject(input);
    }
}
