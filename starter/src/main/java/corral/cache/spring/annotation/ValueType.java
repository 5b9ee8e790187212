package corral.cache.spring.annotation;

import corral.cache.internal.Key;
import java.nio.ByteBuffer;
import java.util.Collection;
import java.util.Iterator;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.core.ResolvableType;
import org.springframework.data.domain.Slice;
import org.springframework.util.ClassUtils;

/**
 * What a method's cached value must be. An entry may be of another type, if a deploy has changed the method.
 *
 * @param arguments a hash of the type's arguments, such as the Long and Product of a Map; 0 if it has none
 * @param takesAnyArguments whether they are all Object or a wildcard
 * @param mapKey null unless it is a map
 * @param element of a collection, a page or a map's values; null if it has none, or any will do
 */
record ValueType(
        Class<?> type,
        boolean nullable,
        long arguments,
        boolean takesAnyArguments,
        @Nullable ValueType mapKey,
        @Nullable ValueType element) {

    /** How a generic value is cached, because an object does not show its type's arguments. */
    record Typed(long arguments, Object value) {}

    static final ValueType ANY = new ValueType(Object.class, true, 0, true, null, null);

    private static final int DEEPEST = 4;

    static ValueType of(ResolvableType returned, @Nullable AsyncType async) {
        if (async != null && async.hasMany()) {
            // Its elements are cached as a list.
            return new ValueType(
                    Object.class,
                    true,
                    hashOfArguments(returned),
                    takesAnyArguments(returned),
                    null,
                    of(returned.getGeneric(), 1));
        }
        return of(async != null || returned.toClass() == Optional.class ? returned.getGeneric() : returned, 0);
    }

    /** For one value of a batch, so that it is cached as a method that returns only that value would have it. */
    static ValueType ofValue(ResolvableType declared) {
        return of(declared, 0);
    }

    /** The value that a caller is to get, out of what the cache holds. */
    static @Nullable Object valueIn(@Nullable Object cached) {
        return cached instanceof Typed typed ? typed.value() : cached;
    }

    private static ValueType of(ResolvableType declared, int depth) {
        Class<?> type = declared.toClass();
        if (type == void.class || type == Void.class || depth > DEEPEST) {
            return ANY;
        }
        boolean isMap = Map.class.isAssignableFrom(type);
        ResolvableType element = isMap
                ? declared.asMap().getGeneric(1)
                : declared.as(Iterable.class).getGeneric();
        return new ValueType(
                ClassUtils.resolvePrimitiveIfNecessary(type),
                !type.isPrimitive(),
                hashOfArguments(declared),
                takesAnyArguments(declared),
                isMap ? of(declared.asMap().getGeneric(0), depth + 1) : null,
                element.toClass() == Object.class ? null : of(element, depth + 1));
    }

    /** The type itself is left out, so that a List of products can be read where an ArrayList of them was put. */
    private static long hashOfArguments(ResolvableType declared) {
        ResolvableType generic = genericOf(declared);
        return generic.hasGenerics()
                ? ByteBuffer.wrap(Key.sha256(argumentsOf(generic, 0))).getLong()
                : 0;
    }

    private static boolean takesAnyArguments(ResolvableType declared) {
        return Stream.of(genericOf(declared).getGenerics()).allMatch(argument -> argument.toClass() == Object.class);
    }

    /** A class that extends {@code Reply<Summary>} counts as one. */
    private static ResolvableType genericOf(ResolvableType declared) {
        ResolvableType generic = innermost(declared);
        while (!generic.hasGenerics()
                && generic.resolve() != null
                && !generic.toClass().isEnum()) {
            generic = generic.getSuperType();
        }
        return generic;
    }

    private static ResolvableType innermost(ResolvableType declared) {
        return declared.isArray() ? innermost(declared.getComponentType()) : declared;
    }

    private static String argumentsOf(ResolvableType declared, int depth) {
        // A type may be bounded by itself, as Enum is.
        return Stream.of(
                        depth > 2 * DEEPEST
                                ? new ResolvableType[0]
                                : innermost(declared).getGenerics())
                .map(argument -> argument.toClass().getName() + argumentsOf(argument, depth + 1))
                .collect(Collectors.joining(",", "<", ">"));
    }

    /** What to cache for a value that the method has returned. */
    @Nullable
    Object toCache(@Nullable Object value) {
        return value == null || arguments == 0 ? value : new Typed(arguments, value);
    }

    /** A value that was put without a declared type is judged by its first element only, so that a hit stays cheap. */
    boolean fits(@Nullable Object cached) {
        if (cached instanceof Typed typed) {
            return (takesAnyArguments || arguments == typed.arguments()) && fits(typed.value());
        } else if (cached == null || !type.isInstance(cached)) {
            return cached == null && nullable;
        }
        // Only the JDK's own collections are looked into, because another may be lazy.
        boolean isJdk = cached.getClass().getClassLoader() == null;
        if (isJdk && cached instanceof Map<?, ?> map) {
            return firstFits(mapKey, map.keySet()) && firstFits(element, map.values());
        } else if (isJdk && cached instanceof Collection<?> collection) {
            return firstFits(element, collection);
        }
        return !(cached instanceof Slice<?> page) || firstFits(element, page.getContent());
    }

    private static boolean firstFits(@Nullable ValueType type, Collection<?> parts) {
        try {
            Iterator<?> each = type == null ? null : parts.iterator();
            return type == null || each == null || !each.hasNext() || type.fits(each.next());
        } catch (RuntimeException wrapsALazyCollection) {
            return true;
        }
    }
}
