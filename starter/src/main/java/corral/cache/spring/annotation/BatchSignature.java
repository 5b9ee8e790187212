package corral.cache.spring.annotation;

import static corral.cache.spring.annotation.CorralAnnotations.require;

import corral.cache.annotation.CacheableEach;
import java.lang.reflect.Method;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.SortedMap;
import java.util.SortedSet;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.core.CollectionFactory;
import org.springframework.core.MethodParameter;
import org.springframework.core.ResolvableType;
import org.springframework.util.ClassUtils;

/** How a {@code @CacheableEach} method takes its ids and returns their values. */
final class BatchSignature {

    final IdsParameter ids;

    /** Of one id's value. */
    final ValueType valueType;

    /** Empty if the method returns a map. */
    final String resultId;

    private final String name;
    private final Class<?> container;
    private final Class<?> valueClass;

    BatchSignature(Method method, Class<?> targetClass, CacheableEach annotation) {
        this.name = ClassUtils.getQualifiedMethodName(method);
        this.ids = IdsParameter.of(method, targetClass, annotation.ids());
        this.resultId = annotation.resultId().strip();
        ResolvableType returned =
                ResolvableType.forMethodParameter(new MethodParameter(method, -1).withContainingClass(targetClass));
        AsyncType async = AsyncType.of(returned.toClass());
        ResolvableType values = async == null
                ? returned
                : async.hasMany()
                        ? ResolvableType.forClassWithGenerics(List.class, returned.getGeneric())
                        : returned.getGeneric();
        this.container = values.toClass();
        boolean isMap = Map.class.isAssignableFrom(container);
        require(
                isMap || Collection.class.isAssignableFrom(container) || container == Iterable.class,
                "@CacheableEach needs a method that returns a Map by id, or a collection.");
        require(
                isMap == resultId.isEmpty(),
                isMap
                        ? "A method that returns a Map needs no resultId."
                        : "A method that returns a collection needs a resultId, such as \"#result.id\".");
        if (isMap) {
            Class<?> keyClass = values.asMap().getGeneric(0).toClass();
            require(
                    keyClass.isAssignableFrom(ids.idType()) || ids.idType().isAssignableFrom(keyClass),
                    "Its ids are of %s, but its Map has keys of %s."
                            .formatted(ids.idType().getName(), keyClass.getName()));
        }
        ResolvableType value =
                isMap ? values.asMap().getGeneric(1) : values.as(Iterable.class).getGeneric();
        this.valueClass = value.toClass();
        this.valueType = ValueType.ofValue(value);
        require(
                Stream.of(container, ids.type())
                        .noneMatch(type ->
                                SortedMap.class.isAssignableFrom(type) || SortedSet.class.isAssignableFrom(type)),
                "Corral cannot know the order of a sorted collection. Use a Map, a List or a Set.");
        // These throw if a collection is of a class that cannot be made.
        var unused = List.of(ids.collectionOf(List.of()), resultOf(Map.of()));
    }

    /** The method's result by id. A null result has no value for any. */
    Map<@Nullable Object, @Nullable Object> byId(@Nullable Object result, Function<Object, @Nullable Object> idOf) {
        Map<@Nullable Object, @Nullable Object> values = new HashMap<>();
        if (result instanceof Map<?, ?> map) {
            values.putAll(map);
        } else if (result instanceof Iterable<?> elements) {
            for (Object element : elements) {
                Object before = element == null ? null : values.put(idOf.apply(element), element);
                if (before != null && !before.equals(element)) {
                    throw new IllegalStateException(
                            "%s has returned two values for one id. For that, return a Map of lists.".formatted(name));
                }
            }
        }
        return values;
    }

    /** What the caller gets: the values that are not null, in the order of their ids. */
    Object resultOf(Map<@Nullable Object, @Nullable Object> byId) {
        if (resultId.isEmpty()) {
            Map<@Nullable Object, @Nullable Object> map = CollectionFactory.createMap(
                    container.isAssignableFrom(LinkedHashMap.class) ? Map.class : container,
                    ids.idType(),
                    byId.size() * 4 / 3 + 1);
            byId.forEach((id, value) -> {
                if (value != null) {
                    map.put(id, value);
                }
            });
            return map;
        }
        Collection<@Nullable Object> values = IdsParameter.newCollection(container, valueClass, byId.size());
        byId.values().stream().filter(Objects::nonNull).forEach(values::add);
        return values;
    }
}
