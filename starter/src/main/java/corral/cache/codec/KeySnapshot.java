package corral.cache.codec;

import corral.cache.internal.Alias;
import corral.cache.internal.HeapSize;
import java.lang.reflect.Field;
import java.net.URI;
import java.time.temporal.TemporalAccessor;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.springframework.cache.interceptor.SimpleKey;
import org.springframework.context.i18n.LocaleContextHolder;
import org.springframework.format.datetime.standard.DateTimeContextHolder;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/**
 * All that a key object holds at one moment, as a flat list of immutable parts. It is taken only of keys whose name
 * depends on nothing else. So two keys with equal snapshots have the same name, and a hit need not spell that out.
 *
 * <p>The key object itself would not do. Its caller may change it, and its {@code equals} may ignore what it prints.
 */
final class KeySnapshot implements Alias {

    private enum Kind {
        SCALAR,
        /** Spring prints it for the thread's locale. */
        TIME,
        ARGUMENTS,
        /** A list or an Optional. */
        CONTAINER,
        FIELDS,
        OTHER
    }

    /** How one class is taken apart. In a snapshot it stands before an instance's parts. */
    private static final class Shape {

        final Kind kind;
        final Field[] fields;
        final int hash;

        Shape(Class<?> type) {
            kind = kindOf(type);
            fields = kind == Kind.FIELDS ? Classes.fields(type).toArray(Field[]::new) : new Field[0];
            hash = type.hashCode();
        }
    }

    private static final ClassValue<Shape> SHAPES = Classes.cached(Shape::new);

    // A snapshot stays in memory beside its key. These also stop at a key that holds itself.
    private static final int MOST_PARTS = 64;
    private static final int LONGEST_TEXT = 200;

    private final String prefix;
    private @Nullable Object[] parts = new Object[4];
    private int size;
    private int hash;

    private KeySnapshot(String prefix) {
        this.prefix = prefix;
        this.hash = prefix.hashCode();
    }

    /** Null if the key's name may depend on more than a snapshot can hold. */
    static @Nullable KeySnapshot of(String prefix, Object key) {
        KeySnapshot snapshot = new KeySnapshot(prefix);
        return snapshot.add(key) ? snapshot : null;
    }

    @Override
    public boolean equals(Object other) {
        if (!(other instanceof KeySnapshot that) || size != that.size || !prefix.equals(that.prefix)) {
            return false;
        }
        for (int i = 0; i < size; i++) {
            if (!areEqual(parts[i], that.parts[i])) {
                return false;
            }
        }
        return true;
    }

    @Override
    public int hashCode() {
        return hash;
    }

    @Override
    public long bytes() {
        long bytes = HeapSize.ofObject(2, 8)
                + HeapSize.ofReferences(parts.length)
                + (prefix.isEmpty() ? 0 : HeapSize.ofText(prefix));
        for (Object part : parts) {
            bytes += part == null || part instanceof Shape ? 0 : Immutables.weighScalar(part);
        }
        return bytes;
    }

    /** The commonest classes are named, so that the compiler can inline their equals. */
    private static boolean areEqual(@Nullable Object one, @Nullable Object other) {
        return one instanceof Long number
                ? number.equals(other)
                : one instanceof String text ? text.equals(other) : Objects.equals(one, other);
    }

    private boolean add(@Nullable Object part) {
        if (part instanceof String text) {
            return text.length() <= LONGEST_TEXT && append(text, text.hashCode());
        } else if (part instanceof Long number) {
            return append(number, number.hashCode());
        }
        return part == null ? append(null, 0) : addByShape(part, SHAPES.get(part.getClass()));
    }

    private boolean addByShape(Object part, Shape shape) {
        return switch (shape.kind) {
            case SCALAR -> append(part, part.hashCode());
            case TIME ->
                DateTimeContextHolder.getDateTimeContext() == null
                        && append(part, part.hashCode())
                        && append(LocaleContextHolder.getLocale(), 0);
            case ARGUMENTS -> addAll(shape, KeyContents.argumentsIn(part));
            case CONTAINER -> addAll(shape, Classes.partsOf(part));
            case FIELDS -> addFields(shape, part);
            case OTHER -> false;
        };
    }

    private boolean addAll(Shape shape, @Nullable Object[] elements) {
        boolean fits = append(shape, shape.hash) && append(elements.length, 0);
        for (int i = 0; fits && i < elements.length; i++) {
            fits = add(elements[i]);
        }
        return fits;
    }

    private boolean addFields(Shape shape, Object owner) {
        boolean fits = append(shape, shape.hash);
        for (int i = 0; fits && i < shape.fields.length; i++) {
            fits = add(ReflectionUtils.getField(shape.fields[i], owner));
        }
        return fits;
    }

    private boolean append(@Nullable Object part, int hashOfPart) {
        if (size == parts.length) {
            parts = Arrays.copyOf(parts, 2 * size);
        }
        parts[size++] = part;
        // With the usual factor of 31, the ids (1, 31) and (2, 0) would collide.
        hash = hash * 0x9E3779B1 + hashOfPart;
        return size <= MOST_PARTS;
    }

    private static Kind kindOf(Class<?> type) {
        if (Enum.class.isAssignableFrom(type)) {
            boolean printsName = ClassUtils.getMethod(type, "toString").getDeclaringClass() == Enum.class;
            return printsName || KeyClass.of(type).printsOnlyItsFields() ? Kind.SCALAR : Kind.OTHER;
        } else if (Classes.isScalar(type)) {
            // Equal URIs may print differently.
            return type == URI.class
                    ? Kind.OTHER
                    : TemporalAccessor.class.isAssignableFrom(type) ? Kind.TIME : Kind.SCALAR;
        } else if (type == SimpleKey.class) {
            return Kind.ARGUMENTS;
        } else if (Classes.isJdk(type)) {
            // A view of a list may hide a lazy one, or one that prints in its own way.
            boolean isList = List.class.isAssignableFrom(type)
                    && type.getName().matches("java\\.util\\.(ArrayList|Arrays.*|Immutable.*|.*(Empty|Singleton)List)");
            return isList || type == Optional.class ? Kind.CONTAINER : Kind.OTHER;
        } else if (type.isArray() || KeyContents.isContainer(type)) {
            return Kind.OTHER;
        }
        KeyClass scanned = KeyClass.of(type);
        // Without a toString, one that has no equals or no id yet is known by its identity.
        boolean isKnownByFields = scanned.hasToString()
                ? scanned.printsOnlyItsFields()
                : scanned.equalsOwner() != null && !scanned.ignoresFields();
        return isKnownByFields && Classes.fields(type).stream().allMatch(Classes::isOpen) ? Kind.FIELDS : Kind.OTHER;
    }
}
