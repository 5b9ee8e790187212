package corral.cache.codec;

import java.lang.reflect.Modifier;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.net.URI;
import java.time.ZoneId;
import java.time.ZonedDateTime;
import java.util.ArrayList;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.OptionalLong;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ClassUtils;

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

    // Sizes without compressed pointers, so as to err high.
    private static final int HEADER = 24;
    private static final int FIELD = 8;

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

    /** The value's bytes of heap, or nothing if some part of it can be changed. */
    static OptionalLong weigh(Object value) {
        Set<Object> seen = Collections.newSetFromMap(new IdentityHashMap<>());
        List<@Nullable Object> pending = new ArrayList<>();
        pending.add(value);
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
                    bytes += (HEADER + (long) FIELD * parts.length) * (Classes.isJdk(next.getClass()) ? 2 : 1);
                    Collections.addAll(pending, parts);
                }
                case MUTABLE -> {
                    return OptionalLong.empty();
                }
            }
        }
        return OptionalLong.of(bytes);
    }

    private static long weighScalar(Object scalar) {
        if (scalar instanceof String text) {
            return 64 + 2L * text.length();
        } else if (scalar instanceof BigDecimal number) {
            // It keeps its text once it has been printed.
            return 192 + 2L * number.precision();
        } else if (scalar instanceof BigInteger number) {
            return 96L + number.bitLength() / 8;
        } else if (scalar instanceof URI uri) {
            return 640 + 6L * uri.toString().length();
        } else if (scalar instanceof Enum || scalar instanceof Class) {
            return 0;
        } else if (scalar instanceof ZonedDateTime || scalar instanceof ZoneId) {
            return 256;
        }
        return ClassUtils.isPrimitiveWrapper(scalar.getClass()) ? HEADER : 128;
    }
}
