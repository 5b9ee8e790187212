package corral.cache.codec;

import com.esotericsoftware.kryo.Serializer;
import com.esotericsoftware.kryo.io.Input;
import com.esotericsoftware.kryo.io.Output;
import com.esotericsoftware.kryo.serializers.DefaultSerializers;
import java.lang.reflect.Array;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.LinkedList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.SortedSet;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiFunction;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Serializers for arrays and the JDK's common collections. Rarer ones go by Java serialization. */
@SuppressWarnings({"JdkObsolete", "NullAway"}) // A value may hold any collection, and null in it.
final class Containers {

    private Containers() {}

    static @Nullable Serializer<?> serializer(Class<?> type) {
        if (type.isArray()) {
            return new ArraySerializer(type.getComponentType());
        }
        if (!type.getName().startsWith("java.util.")) {
            return null;
        }
        return switch (type.getName().substring("java.util.".length())) {
            case "ArrayList" -> collection((size, order) -> new ArrayList<>(size));
            case "LinkedList" -> collection((size, order) -> new LinkedList<>());
            case "ArrayDeque" -> collection((size, order) -> new ArrayDeque<>(size));
            case "HashSet" -> collection((size, order) -> new HashSet<>());
            case "LinkedHashSet" -> collection((size, order) -> new LinkedHashSet<>());
            case "TreeSet", "TreeMap$KeySet" -> collection((size, order) -> new TreeSet<>(order));
            case "HashMap" -> new MapSerializer(order -> new HashMap<>());
            case "LinkedHashMap" -> new MapSerializer(order -> new LinkedHashMap<>());
            case "TreeMap" -> new MapSerializer(TreeMap::new);
            case "concurrent.ConcurrentHashMap" -> new MapSerializer(order -> new ConcurrentHashMap<>());
            case "RegularEnumSet", "JumboEnumSet" -> new DefaultSerializers.EnumSetSerializer();
            case "Arrays$ArrayList" -> list(Arrays::asList);
            case "Collections$EmptyList" -> list(parts -> Collections.emptyList());
            case "Collections$EmptySet" -> list(parts -> Collections.emptySet());
            case "Collections$EmptyMap" -> new Built<>(map -> new Object[0], parts -> Collections.emptyMap(), false);
            case "Collections$SingletonList" -> list(parts -> Collections.singletonList(parts[0]));
            case "Collections$SingletonSet" -> list(parts -> Collections.singleton(parts[0]));
            case "Collections$SingletonMap" ->
                new Built<>(Containers::flatten, parts -> Collections.singletonMap(parts[0], parts[1]), false);
            case "Collections$UnmodifiableRandomAccessList",
                    "Collections$UnmodifiableList",
                    "Collections$UnmodifiableCollection" ->
                list(parts -> Collections.unmodifiableList(Arrays.asList(parts)));
            case "Collections$UnmodifiableSet" ->
                new Built<Set<?>>(
                        set -> new Object[] {
                            JavaSerialization.behind(set, Set.class).orElseGet(() -> new LinkedHashSet<>(set))
                        },
                        parts -> Collections.unmodifiableSet((Set<?>) parts[0]),
                        false);
            case "Collections$UnmodifiableMap" ->
                new Built<Map<?, ?>>(
                        map -> new Object[] {
                            JavaSerialization.behind(map, Map.class).orElseGet(() -> new LinkedHashMap<>(map))
                        },
                        parts -> Collections.unmodifiableMap((Map<?, ?>) parts[0]),
                        false);
            // Stream.toList has the same class as List.of, and may hold null.
            case "ImmutableCollections$ListN", "ImmutableCollections$SubList" ->
                list(parts -> Arrays.stream(parts).toList());
            case "ImmutableCollections$List12" -> list(List::of);
            case "ImmutableCollections$Set12", "ImmutableCollections$SetN" ->
                new Built<Collection<?>>(Collection::toArray, Set::of, true);
            case "ImmutableCollections$Map1", "ImmutableCollections$MapN" ->
                new Built<Map<?, ?>>(
                        map -> new Object[] {new HashMap<>(map)}, parts -> Map.copyOf((Map<?, ?>) parts[0]), false);
            case "KeyValueHolder" ->
                new Built<Map.Entry<?, ?>>(
                        entry -> new Object[] {entry.getKey(), entry.getValue()},
                        parts -> Map.entry(parts[0], parts[1]),
                        false);
            case "Optional" ->
                new Built<Optional<?>>(
                        optional -> new Object[] {optional.orElse(null)},
                        parts -> Optional.ofNullable(parts[0]),
                        false);
            default -> Classes.isSerializable(type) ? null : view(type);
        };
    }

    /** A view, such as a subList or a map's keySet, comes back as a collection of its own. */
    private static @Nullable Serializer<?> view(Class<?> type) {
        if (SortedSet.class.isAssignableFrom(type)) {
            return collection((size, order) -> new TreeSet<>(order));
        }
        if (Set.class.isAssignableFrom(type)) {
            return collection((size, order) -> new LinkedHashSet<>());
        }
        return Collection.class.isAssignableFrom(type) ? collection((size, order) -> new ArrayList<>(size)) : null;
    }

    private static Serializer<?> collection(BiFunction<Integer, Comparator<Object>, Collection<Object>> maker) {
        return new CollectionSerializer(maker);
    }

    private static Serializer<?> list(Function<Object[], Collection<?>> builder) {
        return new Built<>(Collection::toArray, builder, false);
    }

    private static Object[] flatten(Map<?, ?> map) {
        List<Object> parts = new ArrayList<>(2 * map.size());
        map.forEach((key, value) -> {
            parts.add(key);
            parts.add(value);
        });
        return parts.toArray();
    }

    private static void writeAll(ValueKryo kryo, Output output, Object[] parts) {
        for (Object part : parts) {
            kryo.writeClassAndObject(output, part);
        }
    }

    private static Object[] readAll(ValueKryo kryo, Input input, Object[] parts) {
        for (int i = 0; i < parts.length; i++) {
            parts[i] = kryo.readClassAndObject(input);
        }
        return parts;
    }

    private static int readSize(ValueKryo kryo, Input input) {
        return kryo.budget.claim(input.readVarInt(true));
    }

    @SuppressWarnings("unchecked") // It ordered the same elements when they were written.
    private static Comparator<Object> readOrder(ValueKryo kryo, Input input) {
        return (Comparator<Object>) kryo.readClassAndObject(input);
    }

    /**
     * Reads the parts of a set or a map, and fills it. If an object was met again among them, they may share parts, or
     * belong to a cycle and still lack fields that their hash depends on. Then it is filled once more at the end.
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

    private static final class ArraySerializer extends ValueSerializer<Object[]> {

        private final Class<?> elementType;

        ArraySerializer(Class<?> elementType) {
            this.elementType = elementType;
        }

        @Override
        void writeValue(ValueKryo kryo, Output output, Object[] array) {
            output.writeVarInt(array.length, true);
            writeAll(kryo, output, array);
        }

        @Override
        Object[] readValue(ValueKryo kryo, Input input) {
            Object[] array = (Object[]) Array.newInstance(elementType, readSize(kryo, input));
            kryo.references.setReadObject(kryo.references.current(), array);
            return readAll(kryo, input, array);
        }
    }

    private static final class CollectionSerializer extends ValueSerializer<Collection<?>> {

        private final BiFunction<Integer, Comparator<Object>, Collection<Object>> maker;

        CollectionSerializer(BiFunction<Integer, Comparator<Object>, Collection<Object>> maker) {
            this.maker = maker;
        }

        @Override
        void writeValue(ValueKryo kryo, Output output, Collection<?> collection) {
            Object[] parts = collection.toArray();
            output.writeVarInt(parts.length, true);
            kryo.writeClassAndObject(output, collection instanceof SortedSet<?> sorted ? sorted.comparator() : null);
            writeAll(kryo, output, parts);
        }

        @Override
        Collection<?> readValue(ValueKryo kryo, Input input) {
            int id = kryo.references.current();
            int size = readSize(kryo, input);
            Collection<Object> collection = maker.apply(size, readOrder(kryo, input));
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

    private static final class MapSerializer extends ValueSerializer<Map<?, ?>> {

        private final Function<Comparator<Object>, Map<Object, Object>> maker;

        MapSerializer(Function<Comparator<Object>, Map<Object, Object>> maker) {
            this.maker = maker;
        }

        @Override
        void writeValue(ValueKryo kryo, Output output, Map<?, ?> map) {
            Object[] parts = flatten(map);
            output.writeVarInt(parts.length, true);
            kryo.writeClassAndObject(output, map instanceof SortedMap<?, ?> sorted ? sorted.comparator() : null);
            writeAll(kryo, output, parts);
        }

        @Override
        Map<?, ?> readValue(ValueKryo kryo, Input input) {
            int id = kryo.references.current();
            Object[] parts = new Object[readSize(kryo, input)];
            Map<Object, Object> map = maker.apply(readOrder(kryo, input));
            kryo.references.setReadObject(id, map);
            readHashed(kryo, input, parts, 2, () -> {
                map.clear();
                for (int i = 0; i < parts.length; i += 2) {
                    map.put(parts[i], parts[i + 1]);
                }
            });
            return map;
        }
    }

    /** A container that can only be built once its parts are there. */
    private static final class Built<T> extends ValueSerializer<T> {

        private final Function<T, Object[]> splitter;
        private final Function<Object[], T> builder;
        private final boolean hashes;

        Built(Function<T, Object[]> splitter, Function<Object[], T> builder, boolean hashes) {
            this.splitter = splitter;
            this.builder = builder;
            this.hashes = hashes;
        }

        @Override
        void writeValue(ValueKryo kryo, Output output, T container) {
            Object[] parts = splitter.apply(container);
            output.writeVarInt(parts.length, true);
            writeAll(kryo, output, parts);
        }

        @Override
        T readValue(ValueKryo kryo, Input input) {
            Object[] parts = readAll(kryo, input, new Object[readSize(kryo, input)]);
            if (hashes) {
                kryo.budget.claimHashOf(Arrays.asList(parts));
            }
            return builder.apply(parts);
        }
    }
}
