package corral.cache.codec;

import com.esotericsoftware.kryo.io.Input;
import com.esotericsoftware.kryo.io.Output;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Writes and reads one field of a bean or a record. Kryo's own field serializer is not used because it needs
 * sun.misc.Unsafe, which newer JDKs warn about.
 */
record FieldCopier(Field field, Class<?> type) {

    private static final Set<String> LOGGERS = Set.of("Log", "Logger");

    /**
     * Java serialization leaves the fields of a superclass that is not Serializable to its constructor. Here they are
     * copied, because they often hold an id. Only a logger is left to the constructor.
     */
    static Stream<FieldCopier> allOf(Class<?> owner) {
        return Classes.fields(owner).stream()
                .filter(field -> Classes.isOpen(field) && !Modifier.isTransient(field.getModifiers()))
                .map(field -> new FieldCopier(field, field.getType()))
                .filter(copier -> copier.isSerializable()
                        || !LOGGERS.contains(copier.type.getSimpleName())
                        || !Classes.constructsSuperclass(owner));
    }

    boolean isSerializable() {
        return Classes.isSerializable(field.getDeclaringClass());
    }

    void write(ValueKryo kryo, Output output, Object owner) throws IllegalAccessException {
        if (type == int.class) {
            output.writeVarInt(field.getInt(owner), false);
        } else if (type == long.class) {
            output.writeVarLong(field.getLong(owner), false);
        } else if (type == boolean.class) {
            output.writeBoolean(field.getBoolean(owner));
        } else if (type == double.class) {
            output.writeDouble(field.getDouble(owner));
        } else {
            kryo.writeClassAndObject(output, field.get(owner));
        }
    }

    @Nullable
    Object read(ValueKryo kryo, Input input) {
        if (type == int.class) {
            return input.readVarInt(false);
        } else if (type == long.class) {
            return input.readVarLong(false);
        } else if (type == boolean.class) {
            return input.readBoolean();
        } else if (type == double.class) {
            return input.readDouble();
        }
        return kryo.readClassAndObject(input);
    }

    void readInto(ValueKryo kryo, Input input, Object owner) throws IllegalAccessException {
        field.set(owner, read(kryo, input));
    }
}
