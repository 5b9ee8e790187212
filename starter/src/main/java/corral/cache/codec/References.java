package corral.cache.codec;

import com.esotericsoftware.kryo.util.MapReferenceResolver;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.Set;

/** Kryo's numbering of a value's objects, by which cycles and shared objects come back as they were. */
@SuppressWarnings("rawtypes") // Kryo's signatures have them.
final class References extends MapReferenceResolver {

    /** How often an object other than a string has been read again. While this stands still, there is no cycle. */
    int repeats;

    private final Set<Object> unfinished = Collections.newSetFromMap(new IdentityHashMap<>());

    /** The number of the object that is about to be read. */
    int current() {
        return readObjects.size() - 1;
    }

    /** Writes an object that a reader can build only after its parts. If a part refers back to it, it is written again there. */
    void writeBuiltLast(Object object, Runnable writeParts) {
        boolean outermost = unfinished.add(object);
        writeParts.run();
        if (outermost) {
            unfinished.remove(object);
        }
    }

    @Override
    public int getWrittenId(Object object) {
        return unfinished.contains(object) ? -1 : super.getWrittenId(object);
    }

    @Override
    public int addWrittenObject(Object object) {
        return super.addWrittenObject(unfinished.contains(object) ? new Object() : object);
    }

    @Override
    public Object getReadObject(Class type, int id) {
        Object object = super.getReadObject(type, id);
        if (object == null) {
            throw new Refusal("A %s is part of its own contents. Use a mutable class there.", type.getName());
        }
        repeats += type == String.class ? 0 : 1;
        return object;
    }
}
