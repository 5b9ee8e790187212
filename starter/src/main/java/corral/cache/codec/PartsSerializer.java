package corral.cache.codec;

import com.esotericsoftware.kryo.io.Input;
import com.esotericsoftware.kryo.io.Output;
import java.lang.reflect.Array;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.SortedSet;
import java.util.function.BiFunction;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Writes a container as a count, and then that many parts. */
@SuppressWarnings("NullAway") // A container may hold null.
abstract class PartsSerializer<T> extends ValueSerializer<T> {

    private PartsSerializer() {}

    private static void writeAll(ValueKryo kryo, Output output, Object[] parts) {
        output.writeVarInt(parts.length, true);
        for (Object part : parts) {
            kryo.writeClassAndObject(output, part);
        }
    }

    private static int readSize(ValueKryo kryo, Input input) {
        return kryo.budget.claim(input.readVarInt(true));
    }

    private static Object[] readAll(ValueKryo kryo, Input input, Object[] parts) {
        for (int i = 0; i < parts.length; i++) {
            parts[i] = kryo.readClassAndObject(input);
        }
        return parts;
    }

    @SuppressWarnings("unchecked") // It ordered the same elements when they were written.
    private static @Nullable Comparator<Object> readOrder(ValueKryo kryo, Input input) {
        return (Comparator<Object>) kryo.readClassAndObject(input);
    }

    /**
     * Reads the parts of a set or a map, and fills it. If an object was met again among them, they may share parts, or
     * belong to a cycle and still lack fields that their hash depends on. Then it is filled once more at the end.
     *
     * @param step 1 if every part is hashed, and 2 if every other one is
     */
    private static void readHashed(ValueKryo kryo, Input input, Object[] parts, int step, Runnable fill) {
        int repeats = kryo.references.repeats();
        readAll(kryo, input, parts);
        if (kryo.references.repeats() == repeats) {
            fill.run();
            return;
        }
        Runnable checkedFill = () -> {
            for (int i = 0; i < parts.length; i += step) {
                kryo.budget.claimHashOf(parts[i]);
            }
            fill.run();
        };
        checkedFill.run();
        kryo.whenWhole(checkedFill);
    }

    static final class OfArray extends PartsSerializer<Object[]> {

        private final Class<?> elementType;

        OfArray(Class<?> elementType) {
            this.elementType = elementType;
        }

        @Override
        void writeValue(ValueKryo kryo, Output output, Object[] array) {
            writeAll(kryo, output, array);
        }

        @Override
        Object[] readValue(ValueKryo kryo, Input input) {
            Object[] array = (Object[]) Array.newInstance(elementType, readSize(kryo, input));
            kryo.references.setReadObject(kryo.references.current(), array);
            return readAll(kryo, input, array);
        }
    }

    static final class OfCollection extends PartsSerializer<Collection<?>> {

        private final BiFunction<Integer, Comparator<Object>, Collection<Object>> maker;

        OfCollection(BiFunction<Integer, Comparator<Object>, Collection<Object>> maker) {
            this.maker = maker;
        }

        @Override
        void writeValue(ValueKryo kryo, Output output, Collection<?> collection) {
            kryo.writeClassAndObject(output, collection instanceof SortedSet<?> sorted ? sorted.comparator() : null);
            writeAll(kryo, output, collection.toArray());
        }

        @Override
        Collection<?> readValue(ValueKryo kryo, Input input) {
            int id = kryo.references.current();
            Comparator<Object> order = readOrder(kryo, input);
            int size = readSize(kryo, input);
            Collection<Object> collection = maker.apply(size, order);
            kryo.references.setReadObject(id, collection);
            if (collection instanceof Set) {
                Object[] parts = new Object[size];
                readHashed(kryo, input, parts, 1, () -> {
                    collection.clear();
                    Collections.addAll(collection, parts);
                });
            } else {
                for (int i = 0; i < size; i++) {
                    collection.add(kryo.readClassAndObject(input));
                }
            }
            return collection;
        }
    }

    static final class OfMap extends PartsSerializer<Map<?, ?>> {

        private final Function<Comparator<Object>, Map<Object, Object>> maker;

        OfMap(Function<Comparator<Object>, Map<Object, Object>> maker) {
            this.maker = maker;
        }

        @Override
        void writeValue(ValueKryo kryo, Output output, Map<?, ?> map) {
            kryo.writeClassAndObject(output, map instanceof SortedMap<?, ?> sorted ? sorted.comparator() : null);
            writeAll(kryo, output, Containers.flatten(map));
        }

        @Override
        Map<?, ?> readValue(ValueKryo kryo, Input input) {
            int id = kryo.references.current();
            Map<Object, Object> map = maker.apply(readOrder(kryo, input));
            kryo.references.setReadObject(id, map);
            Object[] parts = new Object[readSize(kryo, input)];
            readHashed(kryo, input, parts, 2, () -> {
                map.clear();
                for (int i = 0; i < parts.length; i += 2) {
                    map.put(parts[i], parts[i + 1]);
                }
            });
            return map;
        }
    }

    /** For a container that can only be built once its parts are there. A cycle that comes back to it gets a twin. */
    static final class OfFixed<T> extends PartsSerializer<T> {

        private final Function<T, Object[]> splitter;
        private final Function<Object[], T> builder;
        private final boolean hashes;

        OfFixed(Function<T, Object[]> splitter, Function<Object[], T> builder, boolean hashes) {
            this.splitter = splitter;
            this.builder = builder;
            this.hashes = hashes;
        }

        @Override
        void writeValue(ValueKryo kryo, Output output, T container) {
            kryo.references.hideWhile(container, () -> writeAll(kryo, output, splitter.apply(container)));
        }

        @Override
        T readValue(ValueKryo kryo, Input input) {
            int repeats = kryo.references.repeats();
            Object[] parts = readAll(kryo, input, new Object[readSize(kryo, input)]);
            if (!hashes || kryo.references.repeats() == repeats) {
                return builder.apply(parts);
            }
            kryo.budget.claimHashOf(Arrays.asList(parts));
            T container = builder.apply(parts);
            if (kryo.isTrial()) {
                kryo.whenWhole(() ->
                        requireFindable(container instanceof Map<?, ?> map ? map.keySet() : (Set<?>) container));
            }
            return container;
        }

        private static void requireFindable(Set<?> keys) {
            for (Object key : keys) {
                if (!keys.contains(key)) {
                    throw new Refusal(
                            "The hash of a %s depends on a cycle through the Set.of or Map.of that holds it. Use a"
                                    + " HashSet or a HashMap there.",
                            key.getClass().getName());
                }
            }
        }
    }
}
