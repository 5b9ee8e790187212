package corral.cache.spring.annotation;

import java.util.Collection;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.springframework.core.ResolvableType;
import org.springframework.data.domain.Slice;
import org.springframework.util.ClassUtils;

/**
 * What a method's cached value must be. An entry may be of another type, if a deploy has changed the method.
 *
 * @param element of a collection, a page or a map's values; null if it has none, or any will do
 */
record ValueType(Class<?> type, boolean nullable, @Nullable ValueType element) {

    static final ValueType ANY = new ValueType(Object.class, true, null);

    private static final int DEEPEST = 4;

    static ValueType of(ResolvableType returned, @Nullable AsyncType async) {
        if (async != null && async.hasMany()) {
            return new ValueType(Object.class, true, of(returned.getGeneric(), 1));
        }
        return of(async != null || returned.toClass() == Optional.class ? returned.getGeneric() : returned, 0);
    }

    private static ValueType of(ResolvableType declared, int depth) {
        Class<?> type = declared.toClass();
        if (type == void.class || type == Void.class || depth > DEEPEST) {
            return ANY;
        }
        ResolvableType element = Map.class.isAssignableFrom(type)
                ? declared.asMap().getGeneric(1)
                : declared.as(Iterable.class).getGeneric();
        return new ValueType(
                ClassUtils.resolvePrimitiveIfNecessary(type),
                !type.isPrimitive(),
                element.toClass() == Object.class ? null : of(element, depth + 1));
    }

    /** It looks at the first element only, so that a hit stays cheap. */
    boolean fits(@Nullable Object value) {
        if (value == null) {
            return nullable;
        }
        if (!type.isInstance(value)) {
            return false;
        }
        if (element == null) {
            return true;
        }
        Iterator<?> elements = elementsOf(value).iterator();
        return !elements.hasNext() || element.fits(elements.next());
    }

    /** Only the JDK's own collections are looked into, because another may be lazy. */
    private static Collection<?> elementsOf(Object value) {
        if (value instanceof Slice<?> page) {
            return page.getContent();
        }
        if (value.getClass().getClassLoader() != null) {
            return List.of();
        }
        if (value instanceof Map<?, ?> map) {
            return map.values();
        }
        return value instanceof Collection<?> collection ? collection : List.of();
    }
}
