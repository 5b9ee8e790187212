package corral.cache.codec;

import com.esotericsoftware.kryo.io.Input;
import com.esotericsoftware.kryo.io.Output;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import org.jspecify.annotations.Nullable;

/**
 * One field of a bean or a record. Kryo's own field serializer is not used because it needs sun.misc.Unsafe, which
 * newer JDKs warn about.
 *
 * @param inherited whether a Serializable class has the field from a superclass that is not. Java serialization leaves
 *     such a field to that superclass's constructor. Here it is copied if it can be, because it is often an id.
 */
record Slot(Field field, Class<?> type, boolean inherited) {

    static Slot of(Class<?> owner, Field field) {
        boolean inherited = Classes.isSerializable(owner) && !Classes.isSerializable(field.getDeclaringClass());
        return new Slot(field, field.getType(), inherited);
    }

    void write(ValueKryo kryo, Output output, Object owner) throws IllegalAccessException {
        Object value = field.get(owner);
        if (inherited) {
            boolean copied = value == null || isData(kryo, value);
            output.writeBoolean(copied);
            if (!copied) {
                return;
            }
        }
        if (type == int.class) {
            output.writeVarInt(field.getInt(owner), false);
        } else if (type == long.class) {
            output.writeVarLong(field.getLong(owner), false);
        } else if (type == boolean.class) {
            output.writeBoolean(field.getBoolean(owner));
        } else if (type == double.class) {
            output.writeDouble(field.getDouble(owner));
        } else {
            kryo.writeClassAndObject(output, value);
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
        if (!inherited || input.readBoolean()) {
            field.set(owner, read(kryo, input));
        }
    }

    /** A logger or a lock is not data. The constructor makes it again, since the field is final. */
    private boolean isData(ValueKryo kryo, Object value) {
        return !Modifier.isFinal(field.getModifiers())
                || kryo.forms.allowList.allows(value.getClass().getName());
    }
}
