package corral.cache.codec;

import com.esotericsoftware.kryo.Serializer;
import com.esotericsoftware.kryo.serializers.DefaultSerializers;
import corral.cache.codec.PartsSerializer.OfArray;
import corral.cache.codec.PartsSerializer.OfCollection;
import corral.cache.codec.PartsSerializer.OfFixed;
import corral.cache.codec.PartsSerializer.OfMap;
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
import java.util.SortedSet;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** Chooses serializers for arrays and the JDK's common collections. Rarer ones go by Java serialization. */
@SuppressWarnings({"JdkObsolete", "NullAway"}) // A value may hold any collection, and null in it.
final class Containers {

    private Containers() {}

    static @Nullable Serializer<?> serializer(Class<?> type) {
        if (type.isArray()) {
            return new OfArray(type.getComponentType());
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
            case "HashMap" -> new OfMap(order -> new HashMap<>());
            case "LinkedHashMap" -> new OfMap(order -> new LinkedHashMap<>());
            case "TreeMap" -> new OfMap(TreeMap::new);
            case "concurrent.ConcurrentHashMap" -> new OfMap(order -> new ConcurrentHashMap<>());
            case "RegularEnumSet", "JumboEnumSet" -> new DefaultSerializers.EnumSetSerializer();
            case "Arrays$ArrayList" -> list(Arrays::asList);
            case "Collections$EmptyList" -> list(parts -> Collections.emptyList());
            case "Collections$EmptySet" -> list(parts -> Collections.emptySet());
            case "Collections$EmptyMap" -> new OfFixed<>(map -> new Object[0], parts -> Collections.emptyMap(), false);
            case "Collections$SingletonList" -> list(parts -> Collections.singletonList(parts[0]));
            case "Collections$SingletonSet" -> list(parts -> Collections.singleton(parts[0]));
            case "Collections$SingletonMap" ->
                new OfFixed<>(Containers::flatten, parts -> Collections.singletonMap(parts[0], parts[1]), false);
            case "Collections$UnmodifiableRandomAccessList", "Collections$UnmodifiableList" ->
                Containers.<List<?>>wrapper(List.class, ArrayList::new, Collections::unmodifiableList);
            case "Collections$UnmodifiableCollection" ->
                Containers.<Collection<?>>wrapper(
                        Collection.class, ArrayList::new, Collections::unmodifiableCollection);
            case "Collections$UnmodifiableSet" ->
                Containers.<Set<?>>wrapper(Set.class, LinkedHashSet::new, Collections::unmodifiableSet);
            case "Collections$UnmodifiableMap" ->
                Containers.<Map<?, ?>>wrapper(Map.class, LinkedHashMap::new, Collections::unmodifiableMap);
            // Stream.toList has the same class as List.of, and may hold null.
            case "ImmutableCollections$ListN", "ImmutableCollections$SubList" ->
                list(parts -> Arrays.stream(parts).toList());
            case "ImmutableCollections$List12" -> list(List::of);
            case "ImmutableCollections$Set12", "ImmutableCollections$SetN" ->
                new OfFixed<Collection<?>>(Collection::toArray, Set::of, true);
            case "ImmutableCollections$Map1", "ImmutableCollections$MapN" ->
                new OfFixed<>(Containers::flatten, Containers::immutableMap, true);
            case "KeyValueHolder" ->
                new OfFixed<Map.Entry<?, ?>>(
                        entry -> new Object[] {entry.getKey(), entry.getValue()},
                        parts -> Map.entry(parts[0], parts[1]),
                        false);
            case "Optional" ->
                new OfFixed<Optional<?>>(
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
        return new OfCollection(maker);
    }

    private static Serializer<?> list(Function<Object[], Collection<?>> builder) {
        return new OfFixed<>(Collection::toArray, builder, false);
    }

    /** An unmodifiable wrapper is written as what is behind it, which may have a comparator or be lazy. */
    @SuppressWarnings("unchecked") // The wrapping method casts it.
    private static <T> Serializer<?> wrapper(Class<?> kind, UnaryOperator<T> copy, UnaryOperator<T> wrap) {
        return new OfFixed<T>(
                wrapper -> new Object[] {JavaSerialization.behind(wrapper, kind).orElseGet(() -> copy.apply(wrapper))},
                parts -> wrap.apply((T) parts[0]),
                false);
    }

    private static Map<?, ?> immutableMap(Object[] parts) {
        Map.Entry<?, ?>[] entries = new Map.Entry<?, ?>[parts.length / 2];
        Arrays.setAll(entries, i -> Map.entry(parts[2 * i], parts[2 * i + 1]));
        return Map.ofEntries(entries);
    }

    static Object[] flatten(Map<?, ?> map) {
        List<Object> parts = new ArrayList<>(2 * map.size());
        map.forEach((key, value) -> {
            parts.add(key);
            parts.add(value);
        });
        return parts.toArray();
    }
}
