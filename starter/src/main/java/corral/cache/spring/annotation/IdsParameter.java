package corral.cache.spring.annotation;

import static corral.cache.spring.annotation.CorralAnnotations.require;

import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.core.CollectionFactory;
import org.springframework.core.DefaultParameterNameDiscoverer;
import org.springframework.core.ResolvableType;

/** The parameter of a method that has a collection of ids. */
record IdsParameter(int index, Class<?> type, Class<?> idType) {

    /** @param name empty if the method has only one collection */
    static IdsParameter of(Method method, Class<?> targetClass, String name) {
        @Nullable String[] names = new DefaultParameterNameDiscoverer().getParameterNames(method);
        String wanted = name.strip().replaceFirst("^#", "");
        List<IdsParameter> found = new ArrayList<>();
        for (int i = 0; i < method.getParameterCount(); i++) {
            ResolvableType type = ResolvableType.forMethodParameter(method, i, targetClass);
            boolean isNamed = wanted.isEmpty() || wanted.equals("p" + i) || (names != null && wanted.equals(names[i]));
            if (isNamed && (Collection.class.isAssignableFrom(type.toClass()) || type.toClass() == Iterable.class)) {
                found.add(new IdsParameter(
                        i, type.toClass(), type.as(Iterable.class).getGeneric().toClass()));
            }
        }
        require(
                !found.isEmpty(),
                "It needs a parameter %sthat is a collection of ids."
                        .formatted(wanted.isEmpty() ? "" : "named '" + wanted + "' "));
        require(
                found.size() == 1,
                "Several parameters are collections. Name the one that has the ids in the attribute ids.");
        return found.get(0);
    }

    /** Spring knows no class for an Iterable. */
    static Collection<@Nullable Object> newCollection(Class<?> type, Class<?> elementType, int size) {
        Class<?> made = type.isAssignableFrom(ArrayList.class) ? ArrayList.class : type;
        return CollectionFactory.createCollection(made, elementType, size);
    }

    /** In their order. Null if the caller gave no collection. */
    @Nullable
    List<@Nullable Object> idsIn(@Nullable Object[] arguments) {
        if (!(arguments[index] instanceof Iterable<?> given)) {
            return null;
        }
        List<@Nullable Object> ids = new ArrayList<>();
        given.forEach(ids::add);
        if (!(given instanceof Collection)) {
            // It may not give its elements a second time.
            arguments[index] = new ArrayList<>(ids);
        }
        return ids;
    }

    /** The arguments with one id, or a collection of some, in place of the caller's collection. */
    @Nullable
    Object[] with(@Nullable Object[] arguments, @Nullable Object replacement) {
        @Nullable Object[] changed = arguments.clone();
        changed[index] = replacement;
        return changed;
    }

    Collection<@Nullable Object> collectionOf(List<@Nullable Object> ids) {
        Collection<@Nullable Object> collection = newCollection(type, idType, ids.size());
        collection.addAll(ids);
        return collection;
    }
}
