package corral.cache.codec;

import com.esotericsoftware.kryo.Kryo;
import com.esotericsoftware.kryo.Serializer;
import com.esotericsoftware.kryo.io.Input;
import com.esotericsoftware.kryo.io.Output;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** A Kryo serializer that has the {@link ValueKryo} at hand, and may throw what reflection and streams throw. */
abstract class ValueSerializer<T> extends Serializer<T> {

    abstract void writeValue(ValueKryo kryo, Output output, T value) throws ReflectiveOperationException, IOException;

    abstract @Nullable T readValue(ValueKryo kryo, Input input) throws ReflectiveOperationException, IOException;

    @Override
    public final void write(Kryo kryo, Output output, T value) {
        try {
            writeValue((ValueKryo) kryo, output, value);
        } catch (ReflectiveOperationException | IOException failure) {
            throw new IllegalStateException(failure);
        }
    }

    @Override
    public final @Nullable T read(Kryo kryo, Input input, Class<? extends T> type) {
        try {
            return readValue((ValueKryo) kryo, input);
        } catch (ReflectiveOperationException | IOException failure) {
            throw new IllegalStateException(failure);
        }
    }
}
