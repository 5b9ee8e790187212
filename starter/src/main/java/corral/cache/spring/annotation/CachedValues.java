package corral.cache.spring.annotation;

import corral.cache.Codec;
import corral.cache.internal.HeapSize;
import corral.cache.spring.annotation.ValueType.Typed;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Objects;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;
import org.springframework.core.NestedExceptionUtils;
import org.springframework.data.redis.serializer.RedisSerializationContext.SerializationPair;
import org.springframework.data.redis.util.ByteUtils;

/**
 * The codec of a cache that annotations use. A value is written by the host's serializer if it has one, and otherwise by
 * Corral's codec. Before it come a byte that says which, and the arguments of its declared type.
 */
record CachedValues(Codec<Object> ownCodec, @Nullable SerializationPair<Object> hostSerializer)
        implements Codec<Object> {

    private static final int HEAD = 1 + Long.BYTES;

    @Override
    public byte[] encode(Object cached) {
        Object value = valueIn(cached);
        byte[] bytes = hostSerializer == null ? ownCodec.encode(value) : writeWith(hostSerializer, value);
        return ByteBuffer.allocate(HEAD + bytes.length)
                .put(writer())
                .putLong(cached instanceof Typed typed ? typed.arguments() : 0)
                .put(bytes)
                .array();
    }

    @Override
    public Object decode(byte[] bytes) {
        ByteBuffer head = ByteBuffer.wrap(bytes);
        if (head.get() != writer()) {
            throw new IllegalArgumentException("It was written before a deploy changed the serializer.");
        }
        long arguments = head.getLong();
        byte[] rest = Arrays.copyOfRange(bytes, HEAD, bytes.length);
        Object value = hostSerializer == null ? ownCodec.decode(rest) : readWith(hostSerializer, rest);
        return arguments == 0 ? value : new Typed(arguments, value);
    }

    @Override
    public boolean isImmutable(Object cached) {
        return ownCodec.isImmutable(valueIn(cached));
    }

    @Override
    public @Nullable UnaryOperator<Object> copierOf(Object cached) {
        UnaryOperator<Object> copier = ownCodec.copierOf(valueIn(cached));
        return copier != null && cached instanceof Typed typed
                ? same -> new Typed(typed.arguments(), copier.apply(typed.value()))
                : copier;
    }

    @Override
    public long weigh(Object cached, byte[] encoded) {
        // The Typed is one small object, and the copier that is made for it another.
        long wrapping = cached instanceof Typed ? 2 * HeapSize.ofObject(1, Long.BYTES) : 0;
        return wrapping + ownCodec.weigh(valueIn(cached), encoded);
    }

    private byte writer() {
        return (byte) (hostSerializer == null ? 'c' : 'h');
    }

    private static Object valueIn(Object cached) {
        return Objects.requireNonNull(ValueType.valueIn(cached));
    }

    private static byte[] writeWith(SerializationPair<Object> serializer, Object value) {
        try {
            return ByteUtils.getBytes(serializer.write(value));
        } catch (RuntimeException | StackOverflowError failure) {
            throw refusal("write a " + value.getClass().getTypeName(), failure);
        }
    }

    private static Object readWith(SerializationPair<Object> serializer, byte[] bytes) {
        try {
            return Objects.requireNonNull(serializer.read(ByteBuffer.wrap(bytes)));
        } catch (RuntimeException | StackOverflowError failure) {
            throw refusal("read back what it wrote", failure);
        }
    }

    /** The message of the serializer's exception may quote the value, so it stays out of the log. */
    private static IllegalArgumentException refusal(String what, Throwable failure) {
        return new IllegalArgumentException(
                ("The serializer in your RedisCacheConfiguration cannot %s: it threw %s. Mend that, or remove"
                                + " serializeValuesWith, and Corral's own codec is used.")
                        .formatted(
                                what,
                                NestedExceptionUtils.getMostSpecificCause(failure)
                                        .getClass()
                                        .getName()),
                failure);
    }
}
