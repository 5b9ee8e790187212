package corral.cache.codec;

import com.esotericsoftware.kryo.Kryo;
import com.esotericsoftware.kryo.Serializer;
import com.esotericsoftware.kryo.io.Input;
import com.esotericsoftware.kryo.io.Output;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.Externalizable;
import java.io.IOException;
import java.io.InputStream;
import java.io.ObjectInputFilter;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.io.ObjectStreamClass;
import java.io.OutputStream;
import java.io.Serializable;
import java.io.UncheckedIOException;
import java.lang.reflect.Field;
import java.lang.reflect.Proxy;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ReflectionUtils;

/**
 * Leaves a class that has its own serial form, by writeObject for instance, to Java serialization. The service's own
 * objects within it can be handed back to Kryo, so that they need not be Serializable, and may be shared with the rest
 * of the value. They are written first, in the order in which the stream asks for them, and the stream after them.
 */
final class JavaSerialization extends Serializer<Object> {

    /**
     * Stands in the stream for an object that Kryo has.
     *
     * @param root the stream's first object, which is still being read. The object that Kryo has may refer to it.
     */
    private record HandedBack(@Nullable Object root) implements Serializable {}

    /** The fields of a class's superclasses that are not Serializable, which the stream leaves out. */
    private static final ClassValue<List<Field>> INHERITED = Classes.cached(type -> FieldsSerializer.copiedFields(type)
            .filter(field -> !Classes.isSerializable(field.getDeclaringClass()))
            .toList());

    private static final ClassValue<Boolean> IS_REPLACED =
            Classes.cached(type -> Classes.declaresMethod(type, "writeReplace"));
    private static final ClassValue<Boolean> IS_STAND_IN =
            Classes.cached(type -> Classes.declaresMethod(type, "readResolve"));

    private final AllowList allowList;
    private final boolean handsBack;

    JavaSerialization(AllowList allowList, boolean handsBack) {
        this.allowList = allowList;
        this.handsBack = handsBack;
    }

    static boolean isNeededBy(Class<?> type) {
        return Classes.isSerializable(type)
                && Classes.kotlinObject(type) == null
                && (Classes.hidesState(type)
                        || Externalizable.class.isAssignableFrom(type)
                        || ReflectionUtils.findField(type, "serialPersistentFields") != null
                        || Classes.declaresMethod(type, "writeObject|readObject|writeReplace|readResolve"));
    }

    /**
     * The collection behind an unmodifiable view, which only serialization reveals. If that collection has a writeReplace,
     * this is its stand-in, which reads back as the collection.
     */
    static Object behind(Object view) {
        List<Object> met = new ArrayList<>();
        try (ObjectOutputStream stream = new ObjectOutputStream(OutputStream.nullOutputStream()) {
            {
                enableReplaceObject(true);
            }

            @Override
            protected @Nullable Object replaceObject(Object object) {
                met.add(object);
                return met.size() == 1 ? object : null;
            }
        }) {
            stream.writeObject(view);
        } catch (IOException impossible) {
            throw new UncheckedIOException(impossible);
        }
        return met.get(1);
    }

    @Override
    public void write(Kryo kryo, Output output, Object value) {
        int start = output.position();
        output.writeInt(0);
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        Runnable writeStream = () -> {
            try (Writer writer = new Writer(bytes, (ValueKryo) kryo, output, value)) {
                writer.writeObject(value);
            } catch (IOException failure) {
                throw new UncheckedIOException(failure);
            }
        };
        boolean isReplaced = IS_REPLACED.get(value.getClass());
        if (isReplaced) {
            ((ValueKryo) kryo).references.writeBuiltLast(value, writeStream);
        } else {
            writeStream.run();
        }
        int streamAt = output.position();
        output.setPosition(start);
        output.writeInt(streamAt);
        output.setPosition(streamAt);
        output.writeInt(bytes.size());
        output.writeBytes(bytes.toByteArray());
        output.writeBoolean(handsBack && !isReplaced);
        for (Field field : handsBack && !isReplaced ? INHERITED.get(value.getClass()) : List.<Field>of()) {
            kryo.writeClassAndObject(output, ReflectionUtils.getField(field, value));
        }
    }

    @Override
    public Object read(Kryo kryo, Input input, Class<?> type) {
        References references = ((ValueKryo) kryo).references;
        int id = references.current();
        int streamAt = input.readInt();
        int handedBackAt = input.position();
        input.setPosition(streamAt);
        byte[] bytes = input.readBytes(((BoundedInput) input).claim(input.readInt()));
        int end = input.position();
        input.setPosition(handedBackAt);
        Object value;
        try (Reader reader = new Reader(new ByteArrayInputStream(bytes), (ValueKryo) kryo, (BoundedInput) input, id)) {
            value = reader.readObject();
        } catch (IOException | ClassNotFoundException failure) {
            throw new IllegalStateException(failure);
        }
        if (input.position() != streamAt) {
            throw new Refusal("A class in it does not read back all that it writes.");
        }
        input.setPosition(end);
        references.setReadObject(id, value);
        for (Field field : input.readBoolean() ? INHERITED.get(value.getClass()) : List.<Field>of()) {
            ReflectionUtils.setField(field, value, kryo.readClassAndObject(input));
        }
        return value;
    }

    private final class Writer extends ObjectOutputStream {

        private final ValueKryo kryo;
        private final Output output;
        private final Object root;
        private @Nullable Object first;

        Writer(OutputStream bytes, ValueKryo kryo, Output output, Object root) throws IOException {
            super(bytes);
            this.kryo = kryo;
            this.output = output;
            this.root = root;
            enableReplaceObject(handsBack);
        }

        @Override
        protected @Nullable Object replaceObject(@Nullable Object object) {
            if (object == null || object instanceof HandedBack || object instanceof String || object instanceof Enum) {
                return object;
            }
            Class<?> type = object.getClass();
            boolean isFirst = first == null;
            first = isFirst ? object : first;
            // What writeReplace gives for the root is mostly a stand-in. For a Hibernate proxy it may be the entity.
            boolean standsForRoot = isFirst && (type == root.getClass() || IS_STAND_IN.get(type));
            // A collection may be shared with the rest of the value, as one is with its unmodifiable view.
            boolean isInnerPart = (type.isArray() || Classes.isJdk(type))
                    && !(object instanceof Collection || object instanceof Map)
                    && kryo.references.getWrittenId(object) == -1;
            if (object instanceof Serializable && (standsForRoot || isInnerPart)) {
                return object;
            }
            kryo.writeClassAndObject(output, object);
            return new HandedBack(first == root ? root : null);
        }

        @Override
        protected void annotateClass(Class<?> type) throws IOException {
            allowList.learn(type);
            writeLong(Classes.fingerprint(type));
        }

        @Override
        protected void annotateProxyClass(Class<?> type) {
            List.of(type.getInterfaces()).forEach(allowList::learn);
        }
    }

    private final class Reader extends ObjectInputStream {

        private final ValueKryo kryo;
        private final BoundedInput input;
        private final int id;

        Reader(InputStream bytes, ValueKryo kryo, BoundedInput input, int id) throws IOException {
            super(bytes);
            this.kryo = kryo;
            this.input = input;
            this.id = id;
            enableResolveObject(true);
            ObjectInputFilter hosts = getObjectInputFilter();
            setObjectInputFilter(info -> {
                Class<?> type = info.serialClass();
                if (type != null && info.arrayLength() > 0) {
                    // A hash table announces up to eight buckets for each entry.
                    input.claim(info.arrayLength() / (type.getComponentType().isPrimitive() ? 1 : 8));
                }
                return hosts == null || type == HandedBack.class
                        ? ObjectInputFilter.Status.UNDECIDED
                        : hosts.checkInput(info);
            });
        }

        @Override
        protected Class<?> resolveClass(ObjectStreamClass description) throws IOException {
            String name = description.getName();
            return name.equals(HandedBack.class.getName()) ? HandedBack.class : allowList.load(name, readLong());
        }

        @Override
        @SuppressWarnings("deprecation") // The stream needs the class, and makes the instance itself.
        protected Class<?> resolveProxyClass(String[] interfaces) {
            return Proxy.getProxyClass(
                    allowList.classLoader,
                    Stream.of(interfaces).map(allowList::load).toArray(Class<?>[]::new));
        }

        @Override
        protected @Nullable Object resolveObject(Object object) {
            Object resolved = object;
            if (object instanceof HandedBack handedBack) {
                kryo.references.setReadObject(id, handedBack.root());
                resolved = kryo.readClassAndObject(input);
            }
            if (resolved instanceof Collection || resolved instanceof Map) {
                // Whatever holds it may be about to hash it.
                input.claimHashOf(resolved);
            }
            return resolved;
        }
    }
}
