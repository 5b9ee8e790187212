package corral.cache.codec;

import com.esotericsoftware.kryo.Kryo;
import com.esotericsoftware.kryo.ReferenceResolver;
import java.util.Arrays;
import java.util.IdentityHashMap;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Numbers the objects of one value, so that cycles and shared objects come back as they were. */
@SuppressWarnings("rawtypes") // Kryo's signatures have them.
final class References implements ReferenceResolver {

    private static final Object[] NONE = {};

    private @Nullable IdentityHashMap<Object, Integer> written;
    private @Nullable Object[] read = NONE;
    private int writtenCount;
    private int readCount;
    private int repeats;
    private boolean trackNext;

    /** Kryo asks about an object straight after its class, which has been looked up by then. */
    void trackNext(boolean track) {
        trackNext = track;
    }

    /** The number of the object whose serializer has just been called. */
    int current() {
        return readCount - 1;
    }

    /** How often an object other than a string has been met again. While this stands still, there is no cycle. */
    int repeats() {
        return repeats;
    }

    /** While the action runs, the object that is being written counts as not yet written. */
    void hideWhile(Object object, Runnable action) {
        IdentityHashMap<Object, Integer> ids = Objects.requireNonNull(written);
        Integer id = ids.remove(object);
        action.run();
        ids.put(object, id);
    }

    @Override
    public boolean useReferences(Class type) {
        return trackNext;
    }

    @Override
    public int getWrittenId(Object object) {
        return written == null ? -1 : written.getOrDefault(object, -1);
    }

    @Override
    public int addWrittenObject(Object object) {
        if (written == null) {
            written = new IdentityHashMap<>();
        }
        written.put(object, writtenCount);
        return writtenCount++;
    }

    @Override
    public int nextReadId(Class type) {
        if (readCount == read.length) {
            read = Arrays.copyOf(read, Math.max(64, 2 * readCount));
        }
        return readCount++;
    }

    @Override
    public void setReadObject(int id, @Nullable Object object) {
        read[id] = object;
    }

    @Override
    public Object getReadObject(Class type, int id) {
        Object object = read[id];
        if (object == null) {
            throw new Refusal(
                    "A %s is part of its own contents, and cannot be built before them. Break the cycle, or use a"
                            + " mutable class there.",
                    type.getName());
        }
        if (type != String.class) {
            repeats++;
        }
        return object;
    }

    @Override
    public void reset() {
        written = null;
        writtenCount = 0;
        read = NONE;
        readCount = 0;
    }

    @Override
    public void setKryo(Kryo kryo) {}
}
