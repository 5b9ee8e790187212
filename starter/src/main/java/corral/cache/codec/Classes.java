package corral.cache.codec;

import corral.cache.internal.Key;
import java.io.Serializable;
import java.lang.reflect.Constructor;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.net.URI;
import java.nio.ByteBuffer;
import java.time.ZoneId;
import java.time.temporal.TemporalAccessor;
import java.time.temporal.TemporalAmount;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.Currency;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.Set;
import java.util.UUID;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.core.KotlinDetector;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/** What reflection tells about a class. */
final class Classes {

    private static final Set<Class<?>> SCALARS = Set.of(
            String.class,
            BigDecimal.class,
            BigInteger.class,
            UUID.class,
            Locale.class,
            Currency.class,
            URI.class,
            Class.class,
            OptionalInt.class,
            OptionalLong.class,
            OptionalDouble.class);

    private static final ClassValue<List<Field>> FIELDS = cached(type -> {
        Stream<Field> declared = type.isRecord()
                ? Stream.of(type.getRecordComponents()).map(part -> ReflectionUtils.findField(type, part.getName()))
                : hierarchy(type).stream()
                        .flatMap(level -> Stream.of(level.getDeclaredFields())
                                .filter(field -> !Modifier.isStatic(field.getModifiers()))
                                .sorted(Comparator.comparing(Field::getName)));
        List<Field> fields = declared.toList();
        fields.stream().filter(Classes::isOpen).forEach(field -> field.setAccessible(true));
        return fields;
    });

    private static final ClassValue<Long> FINGERPRINTS = cached(type -> hash(shapeOf(type)));

    private Classes() {}

    /** Works the answer out once for each class. */
    static <T> ClassValue<T> cached(Function<Class<?>, T> answer) {
        return new ClassValue<>() {
            @Override
            protected T computeValue(Class<?> type) {
                return answer.apply(type);
            }
        };
    }

    /** Its instance fields, inherited ones too, in the same order on every JVM. The open ones are accessible. */
    static List<Field> fields(Class<?> type) {
        return FIELDS.get(type);
    }

    /** What one of the JDK's containers holds, with a map's keys and values in turn, or else what its fields refer to. */
    static @Nullable Object[] partsOf(Object object) {
        if (!isJdk(object.getClass())) {
            List<Field> fields = fields(object.getClass());
            @Nullable Object[] parts = new Object[fields.size()];
            for (int i = 0; i < parts.length; i++) {
                Field field = fields.get(i);
                parts[i] = field.getType().isPrimitive() || !isOpen(field)
                        ? null
                        : ReflectionUtils.getField(field, object);
            }
            return parts;
        } else if (object instanceof Map<?, ?> map) {
            List<@Nullable Object> parts = new ArrayList<>(2 * map.size());
            map.forEach((key, value) -> Collections.addAll(parts, key, value));
            return parts.toArray();
        } else if (object instanceof Map.Entry<?, ?> entry) {
            return new Object[] {entry.getKey(), entry.getValue()};
        } else if (object instanceof Optional<?> optional) {
            return new Object[] {optional.orElse(null)};
        }
        return object instanceof Collection<?> collection ? collection.toArray() : new Object[0];
    }

    /** The class and its superclasses, without Object. */
    static List<Class<?>> hierarchy(Class<?> type) {
        List<Class<?>> levels = new ArrayList<>();
        for (Class<?> level = type; level != null && level != Object.class; level = level.getSuperclass()) {
            levels.add(level);
        }
        return levels;
    }

    /** Whether reflection may use the field, and it is not the JDK's: --add-opens must not change the format. */
    static boolean isOpen(Field field) {
        Class<?> owner = field.getDeclaringClass();
        return !isJdk(owner) && owner.getModule().isOpen(owner.getPackageName(), Classes.class.getModule());
    }

    /** Whether reflection cannot reach all that an instance holds. */
    static boolean hidesState(Class<?> type) {
        return (isJdk(type) && type != Object.class)
                || fields(type).stream()
                        .anyMatch(field -> !isOpen(field) && !Modifier.isTransient(field.getModifiers()));
    }

    static boolean isJdk(Class<?> type) {
        ClassLoader loader = type.getClassLoader();
        return loader == null || loader == ClassLoader.getPlatformClassLoader();
    }

    static boolean isSerializable(Class<?> type) {
        return Serializable.class.isAssignableFrom(type);
    }

    /** Whether Java serialization would construct a superclass of it: the first that is not Serializable. */
    static boolean constructsSuperclass(Class<?> type) {
        return isSerializable(type)
                && hierarchy(type).stream()
                        .filter(level -> !isSerializable(level))
                        .limit(1)
                        .flatMap(level -> Arrays.stream(level.getDeclaredConstructors()))
                        .anyMatch(constructor -> constructor.getParameterCount() == 0
                                && !Modifier.isPrivate(constructor.getModifiers()));
    }

    /** Whether it is an enum or one of the JDK's immutable values, which hold no other object of interest. */
    static boolean isScalar(Class<?> type) {
        return ClassUtils.isPrimitiveOrWrapper(type)
                || SCALARS.contains(type)
                || Enum.class.isAssignableFrom(type)
                || (type.getName().startsWith("java.time.")
                        && !type.isInterface()
                        && (TemporalAccessor.class.isAssignableFrom(type)
                                || TemporalAmount.class.isAssignableFrom(type)
                                || ZoneId.class.isAssignableFrom(type)));
    }

    /** @param names a regular expression */
    static boolean declaresMethod(Class<?> type, String names) {
        return hierarchy(type).stream()
                .flatMap(level -> Stream.of(level.getDeclaredMethods()))
                .anyMatch(method -> method.getName().matches(names));
    }

    /** The one instance of a class that Kotlin declares as an {@code object}, or else null. */
    static @Nullable Object kotlinObject(Class<?> type) {
        Field instance = KotlinDetector.isKotlinType(type) ? ReflectionUtils.findField(type, "INSTANCE", type) : null;
        return instance != null && Modifier.isStatic(instance.getModifiers()) && instance.trySetAccessible()
                ? ReflectionUtils.getField(instance, null)
                : null;
    }

    /** Calls a public method of a library that the host may not have. */
    static @Nullable Object call(Object target, String name) {
        return ReflectionUtils.invokeMethod(ClassUtils.getMethod(target.getClass(), name), target);
    }

    static Constructor<?> canonicalConstructor(Class<?> type) {
        try {
            return ReflectionUtils.accessibleConstructor(
                    type, fields(type).stream().map(Field::getType).toArray(Class<?>[]::new));
        } catch (NoSuchMethodException impossible) {
            throw new IllegalStateException(impossible);
        }
    }

    /**
     * Changes when a deploy changes the class's fields, constants or declared serialVersionUID. The JDK's own classes
     * go by name alone, so that instances on different JDKs share entries.
     */
    static long fingerprint(Class<?> type) {
        return FINGERPRINTS.get(type);
    }

    private static String shapeOf(Class<?> type) {
        StringBuilder shape = new StringBuilder(type.getName());
        if (type.isArray()) {
            return "[" + shapeOf(type.getComponentType());
        } else if (type.isEnum()) {
            Stream.of(type.getEnumConstants()).forEach(each -> shape.append(' ').append(((Enum<?>) each).name()));
            return shape.toString();
        }
        for (Field field : fields(type)) {
            if (!isJdk(field.getDeclaringClass())) {
                shape.append(Modifier.isTransient(field.getModifiers()) ? " transient " : " ")
                        .append(field.getGenericType().getTypeName())
                        .append(' ')
                        .append(field.getName());
            }
        }
        for (Class<?> level : hierarchy(type)) {
            Field version = isJdk(level) ? null : ReflectionUtils.findField(level, "serialVersionUID", long.class);
            if (version != null && Modifier.isStatic(version.getModifiers()) && isOpen(version)) {
                version.setAccessible(true);
                shape.append(' ').append(ReflectionUtils.getField(version, null));
            }
        }
        return shape.toString();
    }

    static long hash(String text) {
        return ByteBuffer.wrap(Key.sha256(text)).getLong();
    }
}
