package corral.cache.codec;

import com.esotericsoftware.kryo.io.Input;
import com.esotericsoftware.kryo.io.Output;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.ObjectInputFilter;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.io.ObjectStreamClass;
import java.io.OutputStream;
import java.io.Serializable;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Leaves a class that has its own serial form, by writeObject for instance, to Java serialization. The service's own
 * objects within it are handed back to Kryo, so they need not be Serializable, and may be shared with the rest of the
 * value. They are written first, in the order in which the stream asks for them, and the stream after them.
 */
final class JavaSerialization extends ValueSerializer<Object> {

    /**
     * Stands in the stream for an object that Kryo has.
     *
     * @param root the stream's first object, which the reader cannot otherwise get at while a cycle needs it
     */
    private record HandedBack(@Nullable Object root) implements Serializable {}

    private static final ClassValue<Long> FINGERPRINTS = new ClassValue<>() {
        @Override
        protected Long computeValue(Class<?> type) {
            return Classes.fingerprint(type);
        }
    };

    private final Class<?> type;

    /** The fields of superclasses that are not Serializable, which the stream leaves out. */
    private final List<FieldCopier> inherited;

    JavaSerialization(Class<?> type) {
        this.type = type;
        this.inherited = FieldCopier.allOf(type)
                .filter(copier -> !copier.isSerializable())
                .toList();
    }

    /** The collection behind an unmodifiable wrapper. Only serialization reveals it. */
    static Optional<Object> behind(Object wrapper, Class<?> kind) {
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
            stream.writeObject(wrapper);
        } catch (IOException impossible) {
            throw new UncheckedIOException(impossible);
        }
        return met.stream().skip(1).filter(kind::isInstance).findFirst();
    }

    @Override
    void writeValue(ValueKryo kryo, Output output, Object value) throws IOException, IllegalAccessException {
        int start = output.position();
        output.writeInt(0);
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (Writer writer = new Writer(bytes, kryo, output, value)) {
            writer.writeObject(value);
        }
        int streamAt = output.position();
        output.setPosition(start);
        output.writeInt(streamAt);
        output.setPosition(streamAt);
        output.writeInt(bytes.size());
        bytes.writeTo(output);
        for (FieldCopier copier : inherited) {
            copier.write(kryo, output, value);
        }
    }

    @Override
    Object readValue(ValueKryo kryo, Input input) throws IOException, ReflectiveOperationException {
        int id = kryo.references.current();
        int streamAt = input.readInt();
        int handedBackAt = input.position();
        input.setPosition(streamAt);
        int length = kryo.budget.claim(input.readInt());
        InputStream bytes = new ByteArrayInputStream(input.getBuffer(), input.position(), length);
        int end = input.position() + length;
        input.setPosition(handedBackAt);
        Object value;
        try (Reader reader = new Reader(bytes, kryo, input, id)) {
            value = reader.readObject();
        }
        if (input.position() != streamAt) {
            throw new Refusal("%s does not read back all that it writes.", type.getName());
        }
        input.setPosition(end);
        kryo.references.setReadObject(id, value);
        for (FieldCopier copier : inherited) {
            copier.readInto(kryo, input, value);
        }
        return value;
    }

    private static final class Writer extends ObjectOutputStream {

        private final ValueKryo kryo;
        private final Output output;
        private final Object root;
        private @Nullable Object first;

        Writer(OutputStream bytes, ValueKryo kryo, Output output, Object root) throws IOException {
            super(bytes);
            this.kryo = kryo;
            this.output = output;
            this.root = root;
            enableReplaceObject(true);
        }

        @Override
        protected Object replaceObject(Object object) {
            if (first == null) {
                first = object;
                return object;
            }
            Class<?> type = object.getClass();
            boolean stays = object instanceof HandedBack
                    || object instanceof String
                    || object instanceof Enum
                    || ((type.isArray() || Classes.isJdk(type))
                            && object instanceof Serializable
                            && kryo.references.getWrittenId(object) == -1);
            if (stays) {
                return object;
            }
            kryo.writeClassAndObject(output, object);
            return new HandedBack(first == root ? root : null);
        }

        @Override
        protected void annotateClass(Class<?> type) throws IOException {
            if (type != HandedBack.class) {
                kryo.forms.allowList.require(type);
                writeLong(FINGERPRINTS.get(type));
            }
        }
    }

    private static final class Reader extends ObjectInputStream {

        private final ValueKryo kryo;
        private final Input input;
        private final int id;

        Reader(InputStream bytes, ValueKryo kryo, Input input, int id) throws IOException {
            super(bytes);
            this.kryo = kryo;
            this.input = input;
            this.id = id;
            enableResolveObject(true);
            ObjectInputFilter hosts = getObjectInputFilter();
            setObjectInputFilter(info -> {
                checkSize(info);
                return hosts == null || info.serialClass() == HandedBack.class
                        ? ObjectInputFilter.Status.UNDECIDED
                        : hosts.checkInput(info);
            });
        }

        private void checkSize(ObjectInputFilter.FilterInfo info) {
            kryo.checkDepth(info.depth());
            Class<?> array = info.serialClass();
            if (array != null && info.arrayLength() > 0) {
                // A hash table announces up to eight buckets for each entry.
                kryo.budget.claim(array.getComponentType().isPrimitive() ? info.arrayLength() : info.arrayLength() / 8);
            }
        }

        @Override
        protected Class<?> resolveClass(ObjectStreamClass description) throws IOException {
            if (description.getName().equals(HandedBack.class.getName())) {
                return HandedBack.class;
            }
            Class<?> type = kryo.forms.allowList.load(description.getName());
            if (readLong() != FINGERPRINTS.get(type)) {
                throw ValueKryo.changed(type);
            }
            return type;
        }

        @Override
        protected Class<?> resolveProxyClass(String[] interfaces) {
            throw new Refusal("It names a proxy class.");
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
                kryo.budget.claimHashOf(resolved);
            }
            return resolved;
        }
    }
}
