package corral.cache.codec;

import com.esotericsoftware.kryo.Kryo;
import com.esotericsoftware.kryo.Serializer;
import com.esotericsoftware.kryo.io.Input;
import com.esotericsoftware.kryo.io.Output;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.SortedSet;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * Writes the JDK's commonest containers as their parts. Java serialization would take ten times as long, and Kryo's own
 * serializers refuse a null in {@code Stream.toList}, and lose the members of a set that is part of a cycle.
 */
@SuppressWarnings({"NullAway", "unchecked"}) // A container may hold anything, and null.
final class Containers {

    private Containers() {}

    /** Null unless it is the class of one of the commonest unmodifiable views. */
    static @Nullable UnaryOperator<Object> viewMaker(Class<?> type) {
        return switch (type.getName()) {
            case "java.util.Collections$UnmodifiableRandomAccessList" ->
                list -> Collections.unmodifiableList((List<?>) list);
            case "java.util.Collections$UnmodifiableSet" -> set -> Collections.unmodifiableSet((Set<?>) set);
            case "java.util.Collections$UnmodifiableMap" -> map -> Collections.unmodifiableMap((Map<?, ?>) map);
            default -> null;
        };
    }

    static @Nullable Serializer<?> serializer(Class<?> type) {
        if (viewMaker(type) != null) {
            return new Wrapper(viewMaker(type));
        }
        return switch (Classes.isJdk(type) ? type.getName().replace("java.util.", "") : "") {
            case "HashSet" -> new Filled(order -> new HashSet<>());
            case "LinkedHashSet" -> new Filled(order -> new LinkedHashSet<>());
            case "HashMap" -> new Filled(order -> new HashMap<>());
            case "LinkedHashMap" -> new Filled(byAccess -> new LinkedHashMap<>(16, 0.75f, (Boolean) byAccess));
            case "TreeMap" -> new Filled(order -> new TreeMap<>((Comparator<Object>) order));
            case "concurrent.ConcurrentHashMap" -> new Filled(order -> new ConcurrentHashMap<>());
            case "Optional" -> new Built(parts -> Optional.ofNullable(parts[0]));
            case "KeyValueHolder" -> new Built(parts -> Map.entry(parts[0], parts[1]));
            case "Arrays$ArrayList" -> new Built(Arrays::asList);
            case "Collections$SingletonList" -> new Built(parts -> Collections.singletonList(parts[0]));
            case "ImmutableCollections$List12" -> new Built(List::of);
            case "ImmutableCollections$ListN", "ImmutableCollections$SubList" ->
                new Built(parts -> Arrays.stream(parts).toList());
            case "ImmutableCollections$Set12", "ImmutableCollections$SetN" -> new Built(Set::of);
            case "ImmutableCollections$Map1", "ImmutableCollections$MapN" ->
                new Built(parts -> Map.copyOf((Map<?, ?>) fill(new HashMap<>(), parts)));
            case "" -> null;
            default -> type == TreeSet.class || !Classes.isSerializable(type) ? ofKind(type) : null;
        };
    }

    /** A view, such as a subList or a map's keySet, comes back as a collection of its own. */
    private static @Nullable Serializer<?> ofKind(Class<?> type) {
        if (SortedSet.class.isAssignableFrom(type)) {
            return new Filled(order -> new TreeSet<>((Comparator<Object>) order));
        } else if (Set.class.isAssignableFrom(type)) {
            return new Filled(order -> new LinkedHashSet<>());
        }
        return Collection.class.isAssignableFrom(type) ? new Filled(order -> new ArrayList<>()) : null;
    }

    /** A sorted container's comparator, or whether a LinkedHashMap is in access order, which only trying it shows. */
    private static @Nullable Object orderOf(Object container) {
        if (container instanceof LinkedHashMap<?, ?> map) {
            Map<Object, Object> probe = (Map<Object, Object>) map.clone();
            probe.clear();
            List.of(1, 2, 1).forEach(key -> probe.put(key, key));
            return probe.keySet().iterator().next().equals(2);
        }
        return container instanceof SortedSet<?> set
                ? set.comparator()
                : container instanceof SortedMap<?, ?> map ? map.comparator() : null;
    }

    private static Object fill(Object container, Object[] parts) {
        if (container instanceof Map<?, ?> map) {
            map.clear();
            for (int i = 0; i < parts.length; i += 2) {
                ((Map<Object, Object>) map).put(parts[i], parts[i + 1]);
            }
        } else {
            ((Collection<Object>) container).clear();
            Collections.addAll((Collection<Object>) container, parts);
        }
        return container;
    }

    private static void writeParts(Kryo kryo, Output output, Object container) {
        Object[] parts = Classes.partsOf(container);
        output.writeVarInt(parts.length, true);
        for (Object part : parts) {
            kryo.writeClassAndObject(output, part);
        }
    }

    /** If an object is met again among the parts, they may belong to a cycle, and still lack what their hash needs. */
    @SuppressWarnings("ArrayRecordComponent") // It is never compared.
    private record Parts(Object[] all, boolean mayBeUnfinished) {

        static Parts read(Kryo kryo, Input input, Class<?> type) {
            References references = ((ValueKryo) kryo).references;
            int repeats = references.repeats;
            Object[] parts = new Object[((BoundedInput) input).claim(input.readVarInt(true))];
            Arrays.setAll(parts, i -> kryo.readClassAndObject(input));
            int step = Map.class.isAssignableFrom(type) ? 2 : 1;
            boolean unfinished = references.repeats != repeats && (step == 2 || Set.class.isAssignableFrom(type));
            for (int i = 0; unfinished && i < parts.length; i += step) {
                ((BoundedInput) input).claimHashOf(parts[i]);
            }
            return new Parts(parts, unfinished);
        }
    }

    /** For a container that is made empty, given its order, and then filled. */
    private static final class Filled extends Serializer<Object> {

        private final Function<Object, Object> empty;

        Filled(Function<Object, Object> empty) {
            this.empty = empty;
        }

        @Override
        public void write(Kryo kryo, Output output, Object container) {
            kryo.writeClassAndObject(output, orderOf(container));
            writeParts(kryo, output, container);
        }

        @Override
        public Object read(Kryo kryo, Input input, Class<?> type) {
            int id = ((ValueKryo) kryo).references.current();
            Object container = empty.apply(kryo.readClassAndObject(input));
            ((ValueKryo) kryo).references.setReadObject(id, container);
            Parts parts = Parts.read(kryo, input, type);
            if (parts.mayBeUnfinished()) {
                ((BoundedInput) input).whenWhole.add(() -> {
                    ((BoundedInput) input).claimHashOf(container instanceof Map<?, ?> map ? map.keySet() : container);
                    fill(container, parts.all());
                });
            }
            return fill(container, parts.all());
        }
    }

    /** An unmodifiable view is written as what is behind it, which may have a comparator, or be shared or lazy. */
    private static final class Wrapper extends Serializer<Object> {

        private final UnaryOperator<Object> wrap;

        Wrapper(UnaryOperator<Object> wrap) {
            this.wrap = wrap;
        }

        @Override
        public void write(Kryo kryo, Output output, Object view) {
            ((ValueKryo) kryo)
                    .references.writeBuiltLast(
                            view, () -> kryo.writeClassAndObject(output, JavaSerialization.behind(view)));
        }

        @Override
        public Object read(Kryo kryo, Input input, Class<?> type) {
            return wrap.apply(kryo.readClassAndObject(input));
        }
    }

    /** For a container that can only be built once its parts are there. */
    private static final class Built extends Serializer<Object> {

        private final Function<Object[], Object> builder;

        Built(Function<Object[], Object> builder) {
            this.builder = builder;
        }

        @Override
        public void write(Kryo kryo, Output output, Object container) {
            ((ValueKryo) kryo).references.writeBuiltLast(container, () -> writeParts(kryo, output, container));
        }

        @Override
        public Object read(Kryo kryo, Input input, Class<?> type) {
            Parts parts = Parts.read(kryo, input, type);
            Object container = builder.apply(parts.all());
            if (parts.mayBeUnfinished() && ((BoundedInput) input).trial) {
                Set<?> keys = container instanceof Map<?, ?> map ? map.keySet() : (Set<?>) container;
                ((BoundedInput) input).whenWhole.add(() -> {
                    if (!keys.containsAll(new ArrayList<>(keys))) {
                        throw new Refusal.CopyWouldDiffer("A hash in it depends on a cycle through a Set.of or a"
                                + " Map.of. Use a HashSet or a HashMap there.");
                    }
                });
            }
            return container;
        }
    }
}
