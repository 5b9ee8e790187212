package corral.cache.codec;

import java.lang.reflect.Array;
import java.lang.reflect.Constructor;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.math.BigDecimal;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.util.ArrayList;
import java.util.Date;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.objenesis.ObjenesisHelper;
import org.springframework.cache.interceptor.SimpleKey;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/**
 * Finds the fields that a key's equals compares, by asking it. A copy of the key has one field after another cleared,
 * and a field stays cleared if the copy still equals the key. So an entity that is equal by id is known by its id. Two
 * keys that are left with the same fields both equal that copy, and therefore each other.
 */
final class KeyFields {

    /** @param fields by name, without those that are null or that equals ignores */
    record Compared(Class<?> type, List<Map.Entry<String, Object>> fields) {}

    private static final Field ARGUMENTS = Classes.fields(SimpleKey.class).stream()
            .filter(field -> field.getType() == Object[].class)
            .findFirst()
            .orElseThrow();

    /** A value to try in a field, for each of the types that keys' fields commonly have. */
    private static final List<Object> SAMPLES = List.of(
            "a",
            true,
            'a',
            (byte) 1,
            (short) 1,
            1,
            1L,
            1f,
            1d,
            BigDecimal.ONE,
            new UUID(0, 1),
            Instant.EPOCH,
            LocalDate.EPOCH,
            LocalDateTime.MIN,
            Date.from(Instant.EPOCH),
            List.of(),
            Set.of(),
            Map.of());

    private static final ClassValue<KeyFields> BY_CLASS = new ClassValue<>() {
        @Override
        protected KeyFields computeValue(Class<?> type) {
            return new KeyFields(type);
        }
    };

    private final Class<?> type;
    private final Method equals;
    private final List<Field> fields;
    private final List<String> names = new ArrayList<>();
    private final List<@Nullable Object> cleared = new ArrayList<>();
    private final List<@Nullable Object> samples = new ArrayList<>();
    private final boolean hasToString;
    private final boolean open;
    private final @Nullable Constructor<?> constructor;

    private KeyFields(Class<?> type) {
        this.type = type;
        this.equals = Objects.requireNonNull(ReflectionUtils.findMethod(type, "equals", Object.class));
        this.hasToString = Objects.requireNonNull(ReflectionUtils.findMethod(type, "toString"))
                        .getDeclaringClass()
                != Object.class;
        this.fields = Classes.fields(type);
        this.open = !Classes.isJdk(type) && fields.stream().allMatch(Classes::isOpen);
        this.constructor = open && type.isRecord() ? Classes.canonicalConstructor(type) : null;
        for (Field field : fields) {
            // A field may hide one of a superclass.
            String name = field.getName();
            names.add(names.contains(name) ? field.getDeclaringClass().getName() + "." + name : name);
            cleared.add(Array.get(Array.newInstance(field.getType(), 1), 0));
            samples.add(sampleOf(ClassUtils.resolvePrimitiveIfNecessary(field.getType())));
        }
    }

    private static @Nullable Object sampleOf(Class<?> type) {
        Stream<?> candidates = type.isEnum() ? Stream.of(type.getEnumConstants()) : SAMPLES.stream();
        return candidates.filter(type::isInstance).findFirst().orElse(null);
    }

    static Object[] arguments(SimpleKey key) {
        return (Object[]) Objects.requireNonNull(ReflectionUtils.getField(ARGUMENTS, key));
    }

    static boolean hasEquals(Class<?> type) {
        return BY_CLASS.get(type).equals.getDeclaringClass() != Object.class;
    }

    static Compared of(Object given) {
        Object key = withoutProxy(given);
        KeyFields own = BY_CLASS.get(key.getClass());
        if (!own.open) {
            throw new UnstableKeyException(own.type, "its module hides its fields");
        }
        if (!hasEquals(own.type)) {
            return own.printedInFull(key);
        }
        Compared compared = own.compared(key);
        if (compared == null) {
            throw new UnstableKeyException(own.type, "it does not equal a copy of itself");
        }
        // A subclass that inherits equals may equal an instance of the class that has it.
        Class<?> base = own.equals.getDeclaringClass();
        return base == own.type || Modifier.isAbstract(base.getModifiers())
                ? compared
                : Objects.requireNonNullElse(BY_CLASS.get(base).compared(key), compared);
    }

    /** A Hibernate proxy stands for its entity, which its equals would load too. */
    private static Object withoutProxy(Object key) {
        if (!key.getClass().getName().contains("$HibernateProxy")) {
            return key;
        }
        try {
            return Classes.call(Classes.call(key, "getHibernateLazyInitializer"), "getImplementation");
        } catch (ReflectiveOperationException noSession) {
            throw new UnstableKeyException(key.getClass(), "it is an entity that cannot be loaded");
        }
    }

    /**
     * A key without equals works on Spring's Redis cache, which goes by its toString. It is accepted if that shows every
     * field that is set, because only then do its fields and its toString agree on which keys are the same.
     */
    private Compared printedInFull(Object key) {
        @Nullable Object[] values = valuesOf(key);
        String whole = hasToString ? tryToPrint(key) : null;
        if (whole == null || !whole.equals(tryToPrint(copy(values)))) {
            throw new UnstableKeyException(type, "it is compared by identity");
        }
        for (int i = 0; i < values.length; i++) {
            @Nullable Object[] without = values.clone();
            without[i] = cleared.get(i);
            if (!Objects.equals(values[i], without[i]) && whole.equals(tryToPrint(copy(without)))) {
                throw new UnstableKeyException(
                        type, "it is compared by identity, and its toString leaves out '%s'".formatted(names.get(i)));
            }
        }
        // The text may show more than the fields, such as the tenant of this thread.
        List<Map.Entry<String, Object>> parts = named(values);
        parts.add(Map.entry("toString()", whole));
        return new Compared(type, parts);
    }

    private static @Nullable String tryToPrint(Object key) {
        try {
            return key.toString();
        } catch (RuntimeException | StackOverflowError cannotPrint) {
            return null;
        }
    }

    private @Nullable Object[] valuesOf(Object key) {
        @Nullable Object[] values = new Object[fields.size()];
        for (int i = 0; i < values.length; i++) {
            values[i] = ReflectionUtils.getField(fields.get(i), key);
        }
        return values;
    }

    private @Nullable Compared compared(Object key) {
        @Nullable Object[] values = valuesOf(key);
        // The equals that the compiler gives a record is final, and compares every component.
        if (!type.isRecord() || !Modifier.isFinal(equals.getModifiers())) {
            if (!copyEquals(key, values)) {
                return null;
            }
            for (int i = 0; i < values.length; i++) {
                simplify(key, values, i);
            }
            for (int i = 0; i < values.length; i++) {
                requireNotOnlyPrinted(key, values, i);
            }
        }
        return new Compared(type, named(values));
    }

    private List<Map.Entry<String, Object>> named(@Nullable Object[] values) {
        List<Map.Entry<String, Object>> kept = new ArrayList<>(values.length);
        for (int i = 0; i < values.length; i++) {
            Object value = values[i];
            if (value != null) {
                kept.add(Map.entry(names.get(i), value));
            }
        }
        return kept;
    }

    /** Clears a field, or else drops from it the case, spaces or trailing zeros that equals ignores. */
    private void simplify(Object key, @Nullable Object[] values, int i) {
        change(key, values, i, cleared.get(i));
        if (values[i] instanceof String text) {
            change(key, values, i, text.strip());
        }
        if (values[i] instanceof String text) {
            change(key, values, i, text.toLowerCase(Locale.ROOT));
        }
        if (values[i] instanceof BigDecimal number) {
            change(key, values, i, number.stripTrailingZeros());
        }
    }

    /**
     * Spring's Redis cache tells keys apart by toString. A service may rely on that with a field that equals ignores,
     * such as the page number in a superclass, and must not get one page for another. The simplified copy is asked, and
     * not the key, so that equal keys are all refused or all accepted.
     */
    private void requireNotOnlyPrinted(Object key, @Nullable Object[] values, int i) {
        Object sample = samples.get(i);
        if (!hasToString || sample == null || !Objects.equals(values[i], cleared.get(i))) {
            return;
        }
        @Nullable Object[] changed = values.clone();
        changed[i] = sample;
        if (copyEquals(key, changed) && !printed(changed).equals(printed(values))) {
            throw new UnstableKeyException(
                    type, "its toString shows '%s', which its equals ignores".formatted(names.get(i)));
        }
    }

    private String printed(@Nullable Object[] values) {
        Object copy = copy(values);
        try {
            return String.valueOf(copy.toString());
        } catch (RuntimeException needsAClearedField) {
            throw new UnstableKeyException(type, "its toString needs a field that its equals ignores");
        }
    }

    private void change(Object key, @Nullable Object[] values, int i, @Nullable Object simpler) {
        Object before = values[i];
        if (!Objects.equals(simpler, before)) {
            values[i] = simpler;
            if (!copyEquals(key, values)) {
                values[i] = before;
            }
        }
    }

    private boolean copyEquals(Object key, @Nullable Object[] values) {
        Object copy = copy(values);
        try {
            return key.equals(copy) && copy.equals(key);
        } catch (RuntimeException needsTheField) {
            return false;
        } catch (StackOverflowError cycle) {
            throw new UnstableKeyException(type, "it contains itself");
        }
    }

    private Object copy(@Nullable Object[] values) {
        try {
            if (constructor != null) {
                return constructor.newInstance(values);
            }
            Object copy = ObjenesisHelper.newInstance(type);
            for (int i = 0; i < values.length; i++) {
                fields.get(i).set(copy, values[i]);
            }
            return copy;
        } catch (ReflectiveOperationException refused) {
            throw new UnstableKeyException(type, "there is no telling which components its own equals compares");
        }
    }
}
