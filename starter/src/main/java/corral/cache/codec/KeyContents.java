package corral.cache.codec;

import com.github.benmanes.caffeine.cache.Caffeine;
import com.github.benmanes.caffeine.cache.LoadingCache;
import java.io.File;
import java.lang.reflect.Field;
import java.lang.reflect.Proxy;
import java.net.URI;
import java.net.URL;
import java.nio.ByteBuffer;
import java.nio.charset.Charset;
import java.nio.file.Path;
import java.time.temporal.TemporalAccessor;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Date;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.objenesis.ObjenesisHelper;
import org.springframework.cache.interceptor.SimpleKey;
import org.springframework.data.domain.Pageable;
import org.springframework.util.ObjectUtils;
import org.springframework.util.ReflectionUtils;

/** Spells out all that a key's {@code equals} compares, so that unequal keys differ even where they print alike. */
final class KeyContents {

    /** A part whose text may show its hash, with its contents, which are empty if it was left out. */
    private record MayShowHash(Object part, String contents) {}

    private static final Pattern HASH = Pattern.compile("(?:@|0x)(\\p{XDigit}{1,8})\\b");
    private static final ClassValue<Boolean> IS_ITS_TEXT = Classes.cached(type -> Classes.isScalar(type)
            || Stream.of(File.class, Path.class, Charset.class).anyMatch(kind -> kind.isAssignableFrom(type)));
    private static final ClassValue<Boolean> IS_CONTAINER =
            Classes.cached(type -> type.getName().contains("$HibernateProxy")
                    || Stream.of(Collection.class, Map.class, Map.Entry.class, Optional.class)
                            .anyMatch(kind -> kind.isAssignableFrom(type)));

    /** A SimpleKey has no getter for them. */
    private static final Field ARGUMENTS = Classes.fields(SimpleKey.class).stream()
            .filter(field -> field.getType() == Object[].class)
            .findFirst()
            .orElseThrow();

    private static final int MAX_DEPTH = 100;
    private static final int MAX_CHARS = 16_000_000;

    /** An identity hash will not do, because two objects can have the same one. */
    private static final LoadingCache<Object, UUID> IDENTITIES = Caffeine.newBuilder()
            .weakKeys()
            .maximumSize(10_000)
            .executor(Runnable::run)
            .build(any -> UUID.randomUUID());

    /** It is the same for equal keys, unless there is a {@link #partThatPrintsUnreliably}. */
    final StringBuilder text = new StringBuilder(64);

    /** The classes of the parts that inherit their equals. Such a part may or may not equal one of another class. */
    final List<Class<?>> subclasses = new ArrayList<>(0);

    /** The class of a part that may print differently in an equal key, if there is one. */
    @Nullable
    Class<?> partThatPrintsUnreliably;

    /** The class of a part whose equals ignores some of its fields. */
    @Nullable
    Class<?> partThatIgnoresFields;

    /** The class of a part that has no toString, and equals only itself. */
    @Nullable
    Class<?> partKnownByIdentity;

    boolean everyToStringIsPlain = true;
    boolean hasDateOrTime;

    /**
     * Set inside a part that has a toString, and an equals that is missing or could not be followed. Some of its fields
     * may be inner workings, which differ in keys that are the same. Those that seem so are left out.
     */
    private boolean skipsInnerWorkings;

    private final List<MayShowHash> hashes = new ArrayList<>(0);
    private final List<Object> enclosing = new ArrayList<>(4);

    private final Function<Object, @Nullable String> converter;

    /** @param converter gives a part's text by the host's converter, or null if it has none */
    KeyContents(Object key, Function<Object, @Nullable String> converter) {
        this.converter = converter;
        append(key);
    }

    /**
     * Object's toString shows a hash, which may differ between equal keys, or from one instance to the next. This puts the
     * part's contents in the place of each such hash.
     */
    String withoutHashes(String printed) {
        Matcher hash = hashes.isEmpty() ? null : HASH.matcher(printed);
        if (hash == null || !hash.find()) {
            return printed;
        }
        Map<String, MayShowHash> byHash = new HashMap<>();
        for (MayShowHash each : hashes) {
            byHash.putIfAbsent(Integer.toHexString(System.identityHashCode(each.part())), each);
            byHash.putIfAbsent(
                    Integer.toHexString(
                            each.part() instanceof URL ? 0 : each.part().hashCode()),
                    each);
        }
        StringBuilder out = new StringBuilder();
        int from = 0;
        do {
            MayShowHash shown = byHash.get(hash.group(1));
            if (shown != null) {
                // The class's name goes too, because an equal part may be of a subclass.
                String name = shown.part().getClass().getName();
                int nameAt = hash.start() - name.length();
                out.append(printed, from, nameAt >= from && printed.startsWith(name, nameAt) ? nameAt : hash.start());
                out.append(shown.contents().isEmpty() ? IDENTITIES.get(shown.part()) : shown.contents());
                from = hash.end();
            }
        } while (hash.find());
        return out.append(printed, from, printed.length()).toString();
    }

    static @Nullable Object[] argumentsIn(Object simpleKey) {
        return (Object[]) Objects.requireNonNull(ReflectionUtils.getField(ARGUMENTS, simpleKey));
    }

    static boolean isContainer(Class<?> type) {
        return IS_CONTAINER.get(type);
    }

    boolean mayShowHashes() {
        return !hashes.isEmpty();
    }

    private void append(@Nullable Object part) {
        if (text.length() > MAX_CHARS || enclosing.size() > MAX_DEPTH) {
            throw new Refusal("It is too large, or nested more than %d deep.", MAX_DEPTH);
        } else if (part == null) {
            text.append("null");
        } else if (part instanceof String string) {
            text.append(string.length()).append(':').append(string);
        } else if (part instanceof Long number) {
            text.append('L').append(number.longValue());
        } else if (part instanceof Integer number) {
            text.append('I').append(number.intValue());
        } else if (part instanceof Enum<?> constant) {
            text.append(constant.getDeclaringClass().getName()).append('.').append(constant.name());
        } else if (IS_ITS_TEXT.get(part.getClass())) {
            hasDateOrTime |= part instanceof TemporalAccessor;
            // Equal URIs may differ in the case of their scheme, host and escapes.
            partThatPrintsUnreliably = part instanceof URI ? URI.class : partThatPrintsUnreliably;
            text.append(part.getClass().getSimpleName());
            append(part instanceof Locale locale ? locale + " " + locale.toLanguageTag() : part.toString());
        } else if (isEnclosing(part)) {
            text.append("cycle");
        } else {
            enclosing.add(part);
            appendComposite(part);
            enclosing.remove(enclosing.size() - 1);
        }
    }

    private boolean isEnclosing(Object part) {
        for (Object outer : enclosing) {
            if (outer == part) {
                return true;
            }
        }
        return false;
    }

    private void appendComposite(Object part) {
        Class<?> type = part.getClass();
        int start = text.length();
        if (type == SimpleKey.class) {
            appendAll("", Arrays.asList(argumentsIn(part)));
        } else if (type.isArray()) {
            boolean isBytes = part instanceof byte[];
            appendAll(
                    type.getComponentType().isPrimitive() ? type.getSimpleName() : "array",
                    isBytes
                            ? List.of(HexFormat.of().formatHex((byte[]) part))
                            : Arrays.asList(ObjectUtils.toObjectArray(part)));
            hashes.add(new MayShowHash(part, text.substring(start)));
        } else if (!IS_CONTAINER.get(type)) {
            boolean outer = skipsInnerWorkings;
            appendObject(part, KeyClass.of(type), start);
            skipsInnerWorkings = outer;
        } else if (part instanceof Set<?> || part instanceof Map<?, ?>) {
            appendUnordered(
                    part instanceof Map<?, ?> map ? map.entrySet() : (Set<?>) part,
                    part instanceof Map ? Map.class : Set.class);
        } else if (part instanceof Collection<?> collection) {
            appendAll(part instanceof List ? "list" : type.getName(), collection);
        } else if (part instanceof Map.Entry<?, ?> entry) {
            appendAll("entry", Arrays.asList(entry.getKey(), entry.getValue()));
        } else if (part instanceof Optional<?> optional) {
            appendAll("optional", optional.stream().toList());
        } else {
            // A Hibernate proxy stands for its entity, which its equals would load too.
            append(Classes.call(
                    Objects.requireNonNull(Classes.call(part, "getHibernateLazyInitializer")), "getImplementation"));
        }
    }

    private void appendObject(Object part, KeyClass kind, int start) {
        Class<?> type = part.getClass();
        Class<?> equalsOwner = kind.equalsOwner();
        everyToStringIsPlain &= kind.toStringIsPlain();
        if (equalsOwner != null) {
            partThatIgnoresFields = kind.ignoresFields() ? type : partThatIgnoresFields;
            partThatPrintsUnreliably = kind.equalsMayPrintDifferently() ? type : partThatPrintsUnreliably;
        }
        boolean isByEquals = equalsOwner != null && !kind.hidesState() && !lacksId(part, kind);
        String converted = isByEquals || Classes.isJdk(type) ? null : converter.apply(part);
        skipsInnerWorkings |= kind.hasToString() && (!isByEquals || kind.equalsIsHidden());
        // Printing may fill in inner workings, as it does in a protobuf message. So it comes before the fields are
        // read.
        String printed = skipsInnerWorkings && kind.hasToString() ? part.toString() : null;
        if (isByEquals) {
            subclasses.addAll(equalsOwner == type ? List.of() : List.of(type));
            appendAll(Objects.requireNonNull(equalsOwner).getName(), valuesOf(part, kind.compared()));
        } else if (converted != null && !converted.equals(part.toString())) {
            appendAll(type.getName(), List.of(converted));
        } else if (kind.isKotlinObject()) {
            text.append(type.getName());
        } else if (kind.hasToString()) {
            // Its fields count too, because a toString may leave one out, or run two together.
            List<@Nullable Object> data = valuesOf(part, kind.stored());
            data.replaceAll(value -> isFlatData(value) ? value : null);
            data.add(part.toString());
            data.add(Classes.isJdk(type) ? unprintedIn(part, kind) : null);
            appendAll(Proxy.isProxyClass(type) ? "proxy" : type.getName(), data);
            return;
        } else if (!skipsInnerWorkings) {
            partKnownByIdentity = type;
            text.append(IDENTITIES.get(part));
        }
        if (!kind.hasToString() || !kind.toStringIsPlain()) {
            hashes.add(new MayShowHash(part, text.substring(start)));
        }
        if (printed != null) {
            append(withoutHashes(printed));
        }
    }

    /** An entity that is equal by id equals only itself until it has one. A blank instance shows whether this is such. */
    private boolean lacksId(Object part, KeyClass kind) {
        if (!kind.ignoresFields()
                || !valuesOf(part, kind.compared()).stream()
                        .allMatch(id -> id == null || (id instanceof Number number && number.longValue() == 0))) {
            return false;
        }
        try {
            Object blank = ObjenesisHelper.newInstance(part.getClass());
            return valuesOf(part, kind.compared()).equals(valuesOf(blank, kind.compared())) && !part.equals(blank);
        } catch (RuntimeException needsAField) {
            return false;
        }
    }

    /** A scalar, a page request, or a list, array or record of scalars. Anything else may be lazy, or lead to a whole graph. */
    private static boolean isFlatData(@Nullable Object value) {
        if (value == null || Classes.isScalar(value.getClass()) || value instanceof Date || value instanceof Pageable) {
            return true;
        }
        boolean isContainer =
                value instanceof Record || (Classes.isJdk(value.getClass()) && IS_CONTAINER.get(value.getClass()));
        try {
            return (isContainer || value.getClass().isArray())
                    && Stream.of(isContainer ? Classes.partsOf(value) : ObjectUtils.toObjectArray(value))
                            .allMatch(part -> part == null || Classes.isScalar(part.getClass()));
        } catch (RuntimeException wrapsALazyCollection) {
            return false;
        }
    }

    /** What one of the JDK's objects holds, and its toString may not show. A URL's hash would look its host up. */
    @SuppressWarnings("JavaUtilDate") // The key holds one.
    private static @Nullable Object unprintedIn(Object part, KeyClass kind) {
        if (part instanceof Date date) {
            return date.getTime();
        } else if (part instanceof ByteBuffer buffer) {
            return bytesOf(buffer);
        } else if (part instanceof Pattern pattern) {
            return pattern.flags();
        }
        return kind.equalsOwner() == null || part instanceof URL ? null : (Object) part.hashCode();
    }

    private static byte[] bytesOf(ByteBuffer buffer) {
        byte[] bytes = new byte[buffer.remaining()];
        buffer.duplicate().get(bytes);
        return bytes;
    }

    private List<@Nullable Object> valuesOf(Object part, List<Field> fields) {
        List<@Nullable Object> values = new ArrayList<>(fields.size() + 2);
        for (Field field : fields) {
            if (!skipsInnerWorkings || !KeyClass.isMemo(field)) {
                values.add(ReflectionUtils.getField(field, part));
            }
        }
        return values;
    }

    private void appendAll(String kind, Collection<?> parts) {
        text.append(kind).append('(');
        for (Object part : parts) {
            append(part);
            text.append(',');
        }
        text.append(')');
    }

    private void appendUnordered(Collection<?> parts, Class<?> kind) {
        partThatPrintsUnreliably = parts.size() > 1 ? kind : partThatPrintsUnreliably;
        int start = text.length();
        List<String> each = new ArrayList<>();
        for (Object part : parts) {
            int from = text.length();
            append(part);
            each.add(text.substring(from));
        }
        text.setLength(start);
        text.append(kind.getSimpleName()).append(each.stream().sorted().toList());
    }
}
