package corral.cache.codec;

import corral.cache.internal.HeapSize;
import java.lang.reflect.Array;
import java.lang.reflect.Constructor;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;
import org.springframework.data.domain.PageImpl;
import org.springframework.data.domain.PageRequest;
import org.springframework.data.domain.Pageable;
import org.springframework.data.domain.Sort;
import org.springframework.util.ReflectionUtils;

/**
 * A way to copy one value that shares its immutable parts. A caller may change an {@code ArrayList} of records, and so needs
 * a list of its own. But the records can be the same for all callers.
 */
final class ShallowCopy {

    /** Makes an object like the original from copies of its parts. */
    private interface Builder {
        Object build(@Nullable Object[] parts);
    }

    private static final Map<Class<?>, UnaryOperator<Object>> CONTAINERS = Map.of(
            ArrayList.class, list -> ((ArrayList<?>) list).clone(),
            LinkedHashSet.class, set -> ((HashSet<?>) set).clone(),
            LinkedHashMap.class, map -> ((HashMap<?, ?>) map).clone(),
            HashSet.class, set -> copySet((Set<?>) set),
            HashMap.class, map -> copyMap((Map<?, ?>) map));

    /** Each takes heap for its copier. */
    private static final int MOST_MUTABLE_PARTS = 100;

    /** About what an empty container or a record takes, together with its copier. */
    private static final int BYTES_PER_MUTABLE_PART = 160;

    /**
     * Null unless all that can be changed in the value is in the commonest lists, sets, maps and arrays. Those may be inside
     * records, pages, unmodifiable views, lists and the values of maps.
     */
    final @Nullable UnaryOperator<Object> copier;

    private final Set<Object> mutableParts = Collections.newSetFromMap(new IdentityHashMap<>(4));
    private final List<@Nullable Object> sharedParts = new ArrayList<>();
    private long bytesOfMutableParts;

    ShallowCopy(Object value) {
        this.copier = copierOf(value);
    }

    /** The heap that the value takes, if it has a copier. */
    long bytes() {
        return bytesOfMutableParts + Immutables.weigh(sharedParts.toArray()).orElse(0);
    }

    private @Nullable UnaryOperator<Object> copierOf(@Nullable Object value) {
        if (share(new @Nullable Object[] {value}) || value == null) {
            return UnaryOperator.identity();
        } else if (!mutableParts.add(value) || mutableParts.size() > MOST_MUTABLE_PARTS) {
            // A list that the value holds twice would come back as two.
            return null;
        }
        bytesOfMutableParts += BYTES_PER_MUTABLE_PART + bytesOfSlots(value);
        UnaryOperator<Object> whole =
                value.getClass().isArray() ? ShallowCopy::copyArray : CONTAINERS.get(value.getClass());
        return whole != null && share(value instanceof Object[] parts ? parts : Classes.partsOf(value))
                ? whole
                : partByPart(value);
    }

    /** Returns false if any of them can be changed. */
    private boolean share(@Nullable Object[] parts) {
        boolean areImmutable = Immutables.weigh(parts).isPresent();
        if (areImmutable) {
            Collections.addAll(sharedParts, parts);
        }
        return areImmutable;
    }

    private @Nullable UnaryOperator<Object> partByPart(Object value) {
        Class<?> type = value.getClass();
        UnaryOperator<Object> wrap = Containers.viewMaker(type);
        if (wrap != null) {
            Object[] behind = {JavaSerialization.behind(value)};
            return building(behind, parts -> wrap.apply(Objects.requireNonNull(parts[0])));
        } else if (value instanceof Record && !Classes.hidesState(type)) {
            return ofRecord(value);
        } else if (value instanceof PageImpl<?> page && type == PageImpl.class && isPlain(page.getPageable())) {
            return building(
                    page.getContent().toArray(),
                    parts -> new PageImpl<>(Arrays.asList(parts), copyOf(page.getPageable()), page.getTotalElements()));
        } else if (value instanceof ArrayList<?> list && type == ArrayList.class) {
            return building(list.toArray(), parts -> new ArrayList<>(Arrays.asList(parts)));
        } else if (value instanceof Map<?, ?> map && CONTAINERS.containsKey(type)) {
            Object[] keys = map.keySet().toArray();
            return share(keys) ? building(map.values().toArray(), values -> withValues(map, keys, values)) : null;
        }
        return null;
    }

    /** A copy is made by the record's constructor, so that must leave what it is given as it is. */
    private @Nullable UnaryOperator<Object> ofRecord(Object record) {
        Constructor<?> constructor = Classes.canonicalConstructor(record.getClass());
        UnaryOperator<Object> ofThis = building(componentsOf(record), parts -> {
            try {
                return constructor.newInstance(parts);
            } catch (ReflectiveOperationException rejected) {
                throw new IllegalStateException(rejected);
            }
        });
        try {
            return ofThis != null && Arrays.deepEquals(componentsOf(record), componentsOf(ofThis.apply(record)))
                    ? ofThis
                    : null;
        } catch (IllegalStateException rejected) {
            return null;
        }
    }

    private @Nullable UnaryOperator<Object> building(@Nullable Object[] parts, Builder builder) {
        List<UnaryOperator<Object>> copiers = new ArrayList<>(parts.length);
        for (Object part : parts) {
            UnaryOperator<Object> ofPart = copierOf(part);
            if (ofPart == null) {
                return null;
            }
            copiers.add(ofPart);
        }
        bytesOfMutableParts += 2 * HeapSize.ofReferences(parts.length);
        return original -> {
            @Nullable Object[] copies = new Object[parts.length];
            for (int i = 0; i < parts.length; i++) {
                Object part = parts[i];
                copies[i] = part == null ? null : copiers.get(i).apply(part);
            }
            return builder.build(copies);
        };
    }

    private static @Nullable Object[] componentsOf(Object record) {
        return Classes.fields(record.getClass()).stream()
                .map(field -> ReflectionUtils.getField(field, record))
                .toArray();
    }

    private static boolean isPlain(Pageable request) {
        return request.equals(Pageable.unpaged())
                || (request.getClass() == PageRequest.class && request.getSort().getClass() == Sort.class);
    }

    /** A sort's iterator can remove from it. */
    private static Pageable copyOf(Pageable plain) {
        List<Sort.Order> orders = new ArrayList<>();
        plain.getSort().forEach(orders::add);
        return plain instanceof PageRequest request ? request.withSort(Sort.by(orders)) : plain;
    }

    @SuppressWarnings("unchecked") // The values are copies of its own.
    private static Object withValues(Map<?, ?> map, Object[] keys, @Nullable Object[] values) {
        Map<Object, @Nullable Object> copy = (Map<Object, @Nullable Object>)
                (map instanceof LinkedHashMap<?, ?> linked ? linked.clone() : new HashMap<>(tableFor(keys.length)));
        for (int i = 0; i < keys.length; i++) {
            copy.put(keys[i], values[i]);
        }
        return copy;
    }

    private static Object copyMap(Map<?, ?> map) {
        Map<Object, Object> copy = new HashMap<>(tableFor(map.size()));
        map.forEach(copy::put);
        return copy;
    }

    private static Object copySet(Set<?> set) {
        Set<Object> copy = new HashSet<>(tableFor(set.size()));
        copy.addAll(set);
        return copy;
    }

    /** The size that a hash table has grown to when it is decoded. A clone may have a smaller one, and so another order. */
    private static int tableFor(int entries) {
        return Math.max(16, (int) Math.ceil(entries / 0.75));
    }

    private static Object copyArray(Object array) {
        int length = Array.getLength(array);
        Object copy = Array.newInstance(array.getClass().getComponentType(), length);
        System.arraycopy(array, 0, copy, 0, length);
        return copy;
    }

    /** What a container takes for its elements' places. */
    private static long bytesOfSlots(Object value) {
        if (value.getClass().isArray()) {
            return (long) Array.getLength(value)
                    * Immutables.bytesOf(value.getClass().getComponentType());
        } else if (!CONTAINERS.containsKey(value.getClass())) {
            return 0;
        }
        long size = value instanceof Map<?, ?> map ? map.size() : ((Collection<?>) value).size();
        return size * (HeapSize.REFERENCE + (value instanceof List ? 0 : HeapSize.MAP_ENTRY));
    }
}
