package corral.cache.codec;

import corral.cache.internal.HeapSize;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.net.URI;
import java.time.LocalDateTime;
import java.time.OffsetDateTime;
import java.time.ZoneId;
import java.time.ZonedDateTime;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Tells whether nothing in a value can be changed, and if so how much heap it takes. */
final class Immutables {

    private enum Kind {
        SCALAR,
        FIXED_PARTS,
        MUTABLE
    }

    /** An unmodifiable wrapper is not among these, because what is behind it can change. */
    private static final Pattern CONTAINERS = Pattern.compile("java\\.util\\.(Optional|KeyValueHolder"
            + "|ImmutableCollections\\$(List12|ListN|Set12|SetN|Map1|MapN)"
            + "|Collections\\$(Empty|Singleton)(List|Set|Map))");

    private static final Map<Class<?>, Integer> PRIMITIVE_BYTES =
            Map.of(long.class, 8, double.class, 8, int.class, 4, float.class, 4, short.class, 2, char.class, 2);

    /** Of an instance alone, without what it refers to. */
    private static final ClassValue<Long> OWN_BYTES = Classes.cached(type -> HeapSize.ofObject(
            0,
            Classes.fields(type).stream()
                    .map(Field::getType)
                    .mapToInt(Immutables::bytesOf)
                    .sum()));

    private static final ClassValue<Kind> KINDS = Classes.cached(type -> {
        if (Classes.isScalar(type)) {
            return Kind.SCALAR;
        }
        boolean allFinal = !type.isArray()
                && !Classes.isJdk(type)
                && Classes.fields(type).stream()
                        .allMatch(field -> Modifier.isFinal(field.getModifiers()) && Classes.isOpen(field));
        return allFinal || CONTAINERS.matcher(type.getName()).matches() ? Kind.FIXED_PARTS : Kind.MUTABLE;
    });

    private Immutables() {}

    /** The bytes of heap that the values take together, or nothing if some part of one can be changed. */
    static OptionalLong weigh(@Nullable Object[] values) {
        Set<Object> seen = Collections.newSetFromMap(new IdentityHashMap<>());
        List<@Nullable Object> pending = new ArrayList<>(Arrays.asList(values));
        long bytes = 0;
        while (!pending.isEmpty()) {
            Object next = pending.remove(pending.size() - 1);
            if (next == null || !seen.add(next)) {
                continue;
            }
            switch (KINDS.get(next.getClass())) {
                case SCALAR -> bytes += weighScalar(next);
                case FIXED_PARTS -> {
                    @Nullable Object[] parts = Classes.partsOf(next);
                    // A container has an array besides itself, and a hashed one leaves half of that empty.
                    long slots = next instanceof List ? parts.length : 2L * parts.length;
                    bytes += OWN_BYTES.get(next.getClass())
                            + (Classes.isJdk(next.getClass()) && parts.length > 2 ? HeapSize.ofReferences(slots) : 0);
                    Collections.addAll(pending, parts);
                }
                case MUTABLE -> {
                    return OptionalLong.empty();
                }
            }
        }
        return OptionalLong.of(bytes);
    }

    /** What a field or an array's element of this type takes. */
    static int bytesOf(Class<?> type) {
        return type.isPrimitive() ? PRIMITIVE_BYTES.getOrDefault(type, 1) : HeapSize.REFERENCE;
    }

    static long weighScalar(Object scalar) {
        long own = OWN_BYTES.get(scalar.getClass());
        if (scalar instanceof String text) {
            return HeapSize.ofText(text);
        } else if (scalar instanceof Enum || scalar instanceof Class) {
            return 0;
        } else if (scalar instanceof BigDecimal number) {
            // It keeps its text once it has been printed, and has a BigInteger if a long cannot hold it.
            return own + 48 + (number.precision() > 18 ? 56 + 2L * number.precision() : 0);
        } else if (scalar instanceof BigInteger number) {
            return own + HeapSize.ofBytes(number.bitLength() / 8 + 4);
        } else if (scalar instanceof URI uri) {
            return own + 160 + 3 * HeapSize.ofText(uri.toString());
        } else if (scalar instanceof ZonedDateTime || scalar instanceof ZoneId) {
            return own + 152;
        }
        // These two are made of a date and a time.
        return own + (scalar instanceof LocalDateTime ? 48 : scalar instanceof OffsetDateTime ? 72 : 0);
    }
}
