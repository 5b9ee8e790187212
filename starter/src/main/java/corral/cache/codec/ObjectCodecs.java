package corral.cache.codec;

import com.esotericsoftware.kryo.io.Input;
import com.esotericsoftware.kryo.io.Output;
import corral.cache.Codec;
import java.lang.reflect.Type;
import java.util.List;
import java.util.concurrent.atomic.AtomicReferenceArray;
import org.springframework.core.NestedExceptionUtils;
import org.springframework.core.ResolvableType;
import org.springframework.util.ClassUtils;

/** Makes the codec that a cache has unless it is given another. It and its codecs are thread-safe. */
public final class ObjectCodecs {

    /** Change this with the way in which anything is written, so that older entries read as misses. */
    private static final String FORMAT = "1";

    private static final int POOL_SIZE = 64;

    /** Slots lie this far apart, so that two threads do not write to one cache line. */
    private static final int SLOT_SPACING = 32;

    private final AllowList allowList;
    private final Forms forms;
    private final AtomicReferenceArray<ValueKryo> idle = new AtomicReferenceArray<>(POOL_SIZE * SLOT_SPACING);

    /** @param allowedPackages whose classes, and those of their subpackages, may be made from bytes in Redis */
    public ObjectCodecs(ClassLoader classLoader, List<String> allowedPackages) {
        this.allowList = new AllowList(classLoader, allowedPackages);
        this.forms = new Forms(allowList);
    }

    /** Allows the classes that a type names, and those that their fields name, in whichever package they are. */
    public void allow(Type declared) {
        allowList.addReachableFrom(declared);
    }

    /** A codec for values of the type, which it allows. It refuses an entry that was written for another type. */
    public <V> Codec<V> forType(Type declared) {
        allow(declared);
        return new ObjectCodec<>(
                ClassUtils.resolvePrimitiveIfNecessary(
                        ResolvableType.forType(declared).toClass()),
                Classes.hash(FORMAT + declared.getTypeName()));
    }

    /** A Kryo serves one thread at a time. Threads mostly have a slot each, so a hit takes no lock. */
    private ValueKryo borrow() {
        int first = slot();
        for (int i = 0; i < POOL_SIZE; i++) {
            int slot = (first + i * SLOT_SPACING) % idle.length();
            ValueKryo kryo = idle.get(slot);
            if (kryo != null && idle.compareAndSet(slot, kryo, null)) {
                return kryo;
            }
        }
        return new ValueKryo(forms);
    }

    /** One that has thrown is dropped instead, since a reset does not clear all that it was in the middle of. */
    private void giveBack(ValueKryo kryo) {
        kryo.reset();
        int first = slot();
        for (int i = 0; i < POOL_SIZE; i++) {
            if (idle.compareAndSet((first + i * SLOT_SPACING) % idle.length(), null, kryo)) {
                return;
            }
        }
    }

    private static int slot() {
        return (System.identityHashCode(Thread.currentThread()) & (POOL_SIZE - 1)) * SLOT_SPACING;
    }

    private static String causeOf(Throwable failure) {
        Throwable cause = NestedExceptionUtils.getMostSpecificCause(failure);
        if (cause instanceof Refusal) {
            return String.valueOf(cause.getMessage());
        }
        // The message of another's exception may quote the value, so it stays out of the log.
        StackTraceElement[] trace = cause.getStackTrace();
        return "Copying it threw %s%s. Cache a record of the data that callers need."
                .formatted(cause.getClass().getName(), trace.length == 0 ? "" : " at " + trace[0]);
    }

    private final class ObjectCodec<V> implements Codec<V> {

        private final Class<?> type;
        private final long header;

        ObjectCodec(Class<?> type, long header) {
            this.type = type;
            this.header = header;
        }

        @Override
        public byte[] encode(V value) {
            ValueKryo kryo = borrow();
            try {
                Output output = new Output(512, -1);
                output.writeLong(header);
                kryo.writeClassAndObject(output, value);
                byte[] bytes = output.toBytes();
                // Only reading shows that a value can be read: its constructors and hooks have a say.
                kryo.reset();
                read(kryo, bytes, true);
                giveBack(kryo);
                return bytes;
            } catch (RuntimeException | LinkageError | StackOverflowError failure) {
                throw new IllegalArgumentException(
                        "A %s cannot be cached. %s".formatted(value.getClass().getTypeName(), causeOf(failure)),
                        failure);
            }
        }

        @Override
        public V decode(byte[] bytes) {
            ValueKryo kryo = borrow();
            try {
                V value = read(kryo, bytes, false);
                giveBack(kryo);
                return value;
            } catch (RuntimeException | LinkageError | StackOverflowError failure) {
                throw new IllegalArgumentException("An entry cannot be read. " + causeOf(failure), failure);
            }
        }

        @Override
        public boolean isImmutable(V value) {
            return Immutables.weigh(value).isPresent();
        }

        @Override
        public long weigh(V value, byte[] encoded) {
            return Immutables.weigh(value).orElse(encoded.length);
        }

        @SuppressWarnings("unchecked") // The class is checked, and the header stands for its type arguments.
        private V read(ValueKryo kryo, byte[] bytes, boolean trial) {
            Input input = kryo.open(bytes, trial);
            if (input.readLong() != header) {
                throw new Refusal("It was written for another type, or in another format.");
            }
            Object value = kryo.readWhole(input);
            if (value == null || !type.isInstance(value) || !input.end()) {
                throw new Refusal("It does not read back as a %s.", type.getTypeName());
            }
            return (V) value;
        }
    }
}
