package corral.cache.codec;

import java.io.Serializable;
import java.lang.reflect.Constructor;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.RecordComponent;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.net.URI;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.time.ZoneId;
import java.time.temporal.TemporalAccessor;
import java.time.temporal.TemporalAmount;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.Currency;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.OptionalDouble;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.Set;
import java.util.UUID;
import org.jspecify.annotations.Nullable;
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

    private static final ClassValue<List<Field>> FIELDS = new ClassValue<>() {
        @Override
        protected List<Field> computeValue(Class<?> type) {
            List<Field> fields = new ArrayList<>();
            if (type.isRecord()) {
                for (RecordComponent component : type.getRecordComponents()) {
                    fields.add(Objects.requireNonNull(ReflectionUtils.findField(type, component.getName())));
                }
            } else {
                for (Class<?> level : hierarchy(type)) {
                    Arrays.stream(level.getDeclaredFields())
                            .filter(field -> !Modifier.isStatic(field.getModifiers()))
                            .sorted(Comparator.comparing(Field::getName))
                            .forEach(fields::add);
                }
            }
            fields.stream().filter(Classes::isOpen).forEach(field -> field.setAccessible(true));
            return List.copyOf(fields);
        }
    };

    private Classes() {}

    /** The instance fields, inherited ones too, in an order that all JVMs agree on. A record's are in its own order. */
    static List<Field> fields(Class<?> type) {
        return FIELDS.get(type);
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

    /** The writeReplace or readResolve method that Java serialization would call, if reflection may call it. */
    static @Nullable Method hook(Class<?> type, String name) {
        Method method = isSerializable(type) ? ReflectionUtils.findMethod(type, name) : null;
        boolean applies = method != null
                && !isJdk(method.getDeclaringClass())
                && method.getReturnType() == Object.class
                && !Modifier.isStatic(method.getModifiers())
                && (method.getDeclaringClass() == type || !Modifier.isPrivate(method.getModifiers()));
        return applies && Objects.requireNonNull(method).trySetAccessible() ? method : null;
    }

    /** Calls a public method of a library that the host may not have. */
    static Object call(Object target, String name) throws ReflectiveOperationException {
        return target.getClass().getMethod(name).invoke(target);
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
        StringBuilder shape = new StringBuilder(type.getName());
        if (type.isEnum()) {
            for (Object constant : type.getEnumConstants()) {
                shape.append(' ').append(((Enum<?>) constant).name());
            }
            return hash(shape.toString());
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
        return hash(shape.toString());
    }

    static long hash(String text) {
        return ByteBuffer.wrap(sha256(text)).getLong();
    }

    static byte[] sha256(String text) {
        try {
            return MessageDigest.getInstance("SHA-256").digest(text.getBytes(StandardCharsets.UTF_8));
        } catch (NoSuchAlgorithmException impossible) {
            throw new IllegalStateException(impossible);
        }
    }
}
