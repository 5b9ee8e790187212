package corral.cache.codec;

import corral.cache.Codec;
import java.lang.reflect.Type;
import java.util.List;

/** Makes the codec that a cache has unless it is given another. */
public final class ObjectCodecs {

    public ObjectCodecs(ClassLoader classLoader, List<String> allowedPackages) {}

    public <V> Codec<V> forType(Type declared) {
        throw new UnsupportedOperationException("Not written yet");
    }
}
