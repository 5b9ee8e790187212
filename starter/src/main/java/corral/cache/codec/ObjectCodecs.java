package corral.cache.codec;

import com.esotericsoftware.kryo.io.Output;
import corral.cache.Codec;
import java.io.Serializable;
import java.lang.reflect.Type;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicReferenceArray;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;
import org.springframework.core.NestedExceptionUtils;
import org.springframework.core.ResolvableType;
import org.springframework.util.ClassUtils;

/**
 * Makes the codec that a cache has unless it is given another. It and its codecs are thread-safe.
 *
 * <p>Kryo writes a value, and leaves the parts that have a serial form of their own to {@link JavaSerialization}. If the
 * result cannot be read back, the whole value is left to Java serialization, as Spring's Redis cache would leave it.
 */
public final class ObjectCodecs {

    /** Change this with the way in which anything is written, so that older entries read as misses. */
    private static final String FORMAT = "2";

    private static final int POOL_SIZE = 64;

    /** Slots lie this far apart, so that two threads do not write to one cache line. */
    private static final int SLOT_SPACING = 32;

    private final AllowList allowList;
    private final Serializers serializers;
    private final AtomicReferenceArray<ValueKryo> idle = new AtomicReferenceArray<>(POOL_SIZE * SLOT_SPACING);

    /** @param allowedPackages whose classes, and those of their subpackages, may be made from bytes in Redis */
    public ObjectCodecs(ClassLoader classLoader, List<String> allowedPackages) {
        this.allowList = new AllowList(classLoader, allowedPackages);
        this.serializers = new Serializers(allowList);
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

    /**
     * A Kryo serves one thread at a time. Threads mostly have a slot each, so a hit takes no lock. A Kryo that has thrown
     * is not put back, since a reset does not clear all that it was in the middle of.
     */
    private <T> T withKryo(Function<ValueKryo, T> work) {
        int slot = (System.identityHashCode(Thread.currentThread()) & (POOL_SIZE - 1)) * SLOT_SPACING;
        ValueKryo pooled = idle.getAndSet(slot, null);
        ValueKryo kryo = pooled != null ? pooled : new ValueKryo(serializers);
        T result = work.apply(kryo);
        kryo.reset();
        idle.lazySet(slot, kryo);
        return result;
    }

    private static String causeOf(Throwable failure) {
        Throwable cause = NestedExceptionUtils.getMostSpecificCause(failure);
        if (cause instanceof Refusal) {
            return String.valueOf(cause.getMessage());
        }
        if (String.valueOf(cause.getMessage()).startsWith("Max depth")) {
            return "It is nested more than %d deep. Cache a flatter copy of it.".formatted(ValueKryo.MAX_DEPTH);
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
            Throwable first = null;
            for (boolean wholly : new boolean[] {false, true}) {
                try {
                    byte[] bytes = withKryo(kryo -> write(kryo, value, wholly));
                    // Only reading shows that a value can be read: its constructors and hooks have a say.
                    withKryo(kryo -> read(kryo, new BoundedInput(bytes, true)));
                    return bytes;
                } catch (RuntimeException | LinkageError | StackOverflowError failure) {
                    first = first == null ? failure : first;
                    if (NestedExceptionUtils.getMostSpecificCause(failure) instanceof Refusal.CopyWouldDiffer) {
                        break;
                    }
                }
            }
            throw new IllegalArgumentException(
                    "A %s cannot be cached. %s"
                            .formatted(value.getClass().getTypeName(), causeOf(Objects.requireNonNull(first))),
                    first);
        }

        @Override
        public V decode(byte[] bytes) {
            try {
                return withKryo(kryo -> read(kryo, new BoundedInput(bytes, false)));
            } catch (RuntimeException | LinkageError | StackOverflowError failure) {
                throw new IllegalArgumentException("An entry cannot be read. " + causeOf(failure), failure);
            }
        }

        @Override
        public boolean isImmutable(V value) {
            return Immutables.weigh(new Object[] {value}).isPresent();
        }

        @Override
        @SuppressWarnings("unchecked") // A copy has its original's class.
        public @Nullable UnaryOperator<V> copierOf(V value) {
            return (UnaryOperator<V>) new ShallowCopy(value).copier;
        }

        @Override
        public long weigh(V value, byte[] encoded) {
            ShallowCopy copy = new ShallowCopy(value);
            return copy.copier == null ? encoded.length : copy.bytes();
        }

        private byte[] write(ValueKryo kryo, V value, boolean whollyByJava) {
            Output output = new Output(512, -1);
            output.writeLong(header);
            if (whollyByJava) {
                kryo.writeClass(output, Serializable.class);
                kryo.writeObject(output, value, new JavaSerialization(allowList, false));
            } else {
                kryo.writeClassAndObject(output, value);
            }
            return output.toBytes();
        }

        @SuppressWarnings("unchecked") // The class is checked, and the header stands for its type arguments.
        private V read(ValueKryo kryo, BoundedInput input) {
            if (input.readLong() != header) {
                throw new Refusal("It was written for another type, or in another format.");
            }
            Object value = kryo.readClassAndObject(input);
            input.whenWhole.forEach(Runnable::run);
            if (value == null || !type.isInstance(value) || !input.end()) {
                throw new Refusal("It does not read back as a %s.", type.getTypeName());
            }
            return (V) value;
        }
    }
}
