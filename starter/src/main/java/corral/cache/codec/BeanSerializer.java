package corral.cache.codec;

import com.esotericsoftware.kryo.io.Input;
import com.esotericsoftware.kryo.io.Output;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.util.Comparator;
import org.jspecify.annotations.Nullable;
import org.objenesis.instantiator.ObjectInstantiator;
import org.objenesis.instantiator.sun.SunReflectionFactoryInstantiator;
import org.objenesis.instantiator.sun.SunReflectionFactorySerializationInstantiator;

/** Copies an object field by field, without its transient fields and without calling its constructors. */
final class BeanSerializer extends ValueSerializer<Object> {

    private final ObjectInstantiator<?> instantiator;
    private final FieldCopier[] copiers;
    private final @Nullable Method readResolve;

    /** Where Hibernate's bytecode enhancement keeps track of lazy attributes, which are null until they are loaded. */
    private final @Nullable Field lazyAttributes;

    BeanSerializer(Class<?> type) {
        this.instantiator = Classes.constructsSuperclass(type)
                ? new SunReflectionFactorySerializationInstantiator<>(type)
                : new SunReflectionFactoryInstantiator<>(type);
        // Scalars come first, so that an object in a cycle has its id by the time that a set hashes it.
        this.copiers = FieldCopier.allOf(type)
                .sorted(Comparator.comparing(copier -> !Classes.isScalar(copier.type())))
                .toArray(FieldCopier[]::new);
        this.readResolve = Classes.hook(type, "readResolve");
        this.lazyAttributes = Classes.fields(type).stream()
                .filter(field -> field.getName().equals("$$_hibernate_attributeInterceptor"))
                .findFirst()
                .orElse(null);
    }

    @Override
    void writeValue(ValueKryo kryo, Output output, Object bean) throws ReflectiveOperationException {
        Object lazy = lazyAttributes == null ? null : lazyAttributes.get(bean);
        if (lazy != null && Boolean.TRUE.equals(Classes.call(lazy, "hasAnyUninitializedAttributes"))) {
            throw new Refusal(
                    "%s has lazy attributes that are not loaded, and would be null in a copy. Fetch them, or cache a"
                            + " record of the data that callers need.",
                    bean.getClass().getName());
        }
        for (FieldCopier copier : copiers) {
            copier.write(kryo, output, bean);
        }
    }

    @Override
    @Nullable
    Object readValue(ValueKryo kryo, Input input) throws ReflectiveOperationException {
        Object bean = instantiator.newInstance();
        kryo.references.setReadObject(kryo.references.current(), bean);
        for (FieldCopier copier : copiers) {
            copier.readInto(kryo, input, bean);
        }
        return readResolve == null ? bean : readResolve.invoke(bean);
    }
}
