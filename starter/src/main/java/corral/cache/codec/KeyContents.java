package corral.cache.codec;

import com.github.benmanes.caffeine.cache.Caffeine;
import com.github.benmanes.caffeine.cache.LoadingCache;
import java.io.File;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.Proxy;
import java.net.URI;
import java.nio.ByteBuffer;
import java.nio.charset.Charset;
import java.nio.file.Path;
import java.time.temporal.TemporalAccessor;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Date;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.cache.interceptor.SimpleKey;
import org.springframework.util.ClassUtils;
import org.springframework.util.ObjectUtils;
import org.springframework.util.ReflectionUtils;

/** Spells out all that a key's {@code equals} compares, so that unequal keys differ even where they print alike. */
final class KeyContents {

    /**
     * What the bytecode tells about one class.
     *
     * @param equalsOwner the class that has its equals, or null if it has only Object's
     * @param printedTexts the strings that its toString shows, which may run into each other there
     * @param mayPrintDifferently whether two equal instances may
     */
    private record Shape(
            @Nullable Class<?> equalsOwner,
            boolean hasToString,
            boolean isSingleton,
            List<Field> compared,
            List<Field> printedTexts,
            boolean ignoresFields,
            boolean comparesPlainly,
            boolean printsPlainly,
            boolean mayPrintDifferently) {}

    private static final Pattern MEMO = Pattern.compile("hash|memo", Pattern.CASE_INSENSITIVE);
    private static final int MAX_DEPTH = 100;
    private static final int MAX_CHARS = 16_000_000;
    private static final ClassValue<Shape> SHAPES = Classes.cached(KeyContents::shapeOf);

    /** An identity hash will not do, because two objects can have the same one. */
    private static final LoadingCache<Object, UUID> IDENTITIES = Caffeine.newBuilder()
            .weakKeys()
            .maximumSize(10_000)
            .executor(Runnable::run)
            .build(any -> UUID.randomUUID());

    /** It is the same for equal keys, unless {@link #printsUnreliably} is set. */
    final StringBuilder text = new StringBuilder(64);

    /** The classes of the parts that inherit their equals. Such a part may or may not equal one of another class. */
    final List<Class<?>> subclasses = new ArrayList<>(0);

    /** The classes of the parts that print as {@code Class@hash}. */
    final List<Class<?>> withoutToString = new ArrayList<>(0);

    /** The class of a part that may print differently in an equal key, if there is one. */
    @Nullable
    Class<?> printsUnreliably;

    /** The class of a part whose equals ignores some of its fields. */
    @Nullable
    Class<?> ignoresFields;

    /** The class of a part that has neither equals nor toString. */
    @Nullable
    Class<?> knownByIdentity;

    boolean printsPlainly = true;
    boolean hasDateOrTime;

    /**
     * Set inside a part whose equals could not be followed. Its fields may be inner workings, which differ in equal keys.
     * So those that look it are left out, and its toString is relied on, as Spring relies on it.
     */
    private boolean isGuessing;

    private final List<Object> enclosing = new ArrayList<>(4);

    private final Function<Object, @Nullable String> converter;

    /** @param converter gives a part's text by the host's converter, or null if it has none */
    KeyContents(Object key, Function<Object, @Nullable String> converter) {
        this.converter = converter;
        append(key);
    }

    private static Shape shapeOf(Class<?> type) {
        Method equals = ClassUtils.getMethod(type, "equals", Object.class);
        Method toString = ClassUtils.getMethod(type, "toString");
        boolean hasEquals = equals.getDeclaringClass() != Object.class;
        boolean hasToString = toString.getDeclaringClass() != Object.class;
        MethodScan compares = new MethodScan(type, equals);
        MethodScan prints = new MethodScan(type, toString);
        List<Field> open = Classes.fields(type).stream().filter(Classes::isOpen).toList();
        List<Field> compared = open.stream()
                .filter(field -> compares.fields.contains(field)
                        || (compares.mayUseAllFields && !Modifier.isTransient(field.getModifiers())))
                .toList();
        boolean ignoresFields = open.stream()
                .anyMatch(field -> !compared.contains(field) && !Modifier.isTransient(field.getModifiers()));
        return new Shape(
                hasEquals ? equals.getDeclaringClass() : null,
                hasToString,
                Classes.kotlinObject(type) != null,
                compared,
                open.stream()
                        .filter(field -> field.getType() == String.class && prints.fields.contains(field))
                        .filter(field -> !Modifier.isTransient(field.getModifiers()))
                        .toList(),
                ignoresFields,
                compares.isPlain,
                !hasToString || prints.isPlain,
                !compares.isPlain || !compared.containsAll(prints.fields));
    }

    private void append(@Nullable Object part) {
        if (text.length() > MAX_CHARS || enclosing.size() > MAX_DEPTH) {
            throw new Refusal("It is too large, or nested more than %d deep.", MAX_DEPTH);
        } else if (part == null) {
            text.append("null");
        } else if (part instanceof String string) {
            text.append(string.length()).append(':').append(string);
        } else if (part instanceof Enum<?> constant) {
            text.append(constant.getDeclaringClass().getName()).append('.').append(constant.name());
        } else if (Classes.isScalar(part.getClass())
                || part instanceof File
                || part instanceof Path
                || part instanceof Charset) {
            hasDateOrTime |= part instanceof TemporalAccessor;
            // Equal URIs may differ in the case of their scheme, host and escapes.
            printsUnreliably = part instanceof URI ? URI.class : printsUnreliably;
            text.append(part.getClass().getSimpleName());
            append(part instanceof Locale locale ? locale + " " + locale.toLanguageTag() : part.toString());
        } else if (enclosing.stream().anyMatch(outer -> outer == part)) {
            text.append("cycle");
        } else {
            enclosing.add(part);
            appendComposite(part);
            enclosing.remove(enclosing.size() - 1);
        }
    }

    private void appendComposite(Object part) {
        Class<?> type = part.getClass();
        if (type == SimpleKey.class) {
            // Its first field that refers to anything is the array of arguments.
            Stream.of(Classes.partsOf(part))
                    .filter(Object[].class::isInstance)
                    .forEach(all -> appendAll("", Arrays.asList((Object[]) all)));
        } else if (type.isArray()) {
            withoutToString.add(type);
            boolean isBytes = part instanceof byte[];
            appendAll(
                    type.getComponentType().isPrimitive() ? type.getSimpleName() : "array",
                    isBytes
                            ? List.of(HexFormat.of().formatHex((byte[]) part))
                            : Arrays.asList(ObjectUtils.toObjectArray(part)));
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
        } else if (type.getName().contains("$HibernateProxy")) {
            // It stands for its entity, which its equals would load too.
            append(Classes.call(
                    Objects.requireNonNull(Classes.call(part, "getHibernateLazyInitializer")), "getImplementation"));
        } else {
            appendObject(part, SHAPES.get(type));
        }
    }

    @SuppressWarnings("JavaUtilDate") // The key holds one.
    private void appendObject(Object part, Shape shape) {
        Class<?> type = part.getClass();
        List<@Nullable Object> compared = valuesOf(part, shape.compared());
        // An entity that is equal by id equals only itself until it has an id.
        boolean lacksId = shape.ignoresFields()
                && compared.stream()
                        .allMatch(id -> id == null || "0".equals(id instanceof Number ? id.toString() : ""));
        printsPlainly &= shape.printsPlainly();
        if (!shape.hasToString()) {
            withoutToString.add(type);
        }
        if (shape.equalsOwner() != null) {
            ignoresFields = shape.ignoresFields() ? type : ignoresFields;
            printsUnreliably = shape.mayPrintDifferently() ? type : printsUnreliably;
        }
        if (shape.equalsOwner() != null && !lacksId && !Classes.hidesState(type)) {
            if (shape.equalsOwner() != type) {
                subclasses.add(type);
            }
            boolean outer = isGuessing;
            isGuessing |= !shape.comparesPlainly() && shape.hasToString();
            if (isGuessing) {
                compared = valuesOf(
                        part,
                        shape.compared().stream()
                                .filter(field -> !isMemo(field))
                                .toList());
                compared.add(shape.hasToString() ? part.toString() : null);
            }
            appendAll(shape.equalsOwner().getName(), compared);
            isGuessing = outer;
            return;
        }
        String converted = Classes.isJdk(type) ? null : converter.apply(part);
        if (converted != null && !converted.equals(part.toString())) {
            appendAll(type.getName(), List.of(converted));
        } else if (shape.isSingleton()) {
            text.append(type.getName());
        } else if (shape.hasToString()) {
            List<@Nullable Object> shown = valuesOf(part, shape.printedTexts());
            shown.add(part.toString());
            // These two print less than they compare.
            shown.add(
                    part instanceof Date date
                            ? (Object) date.getTime()
                            : part instanceof ByteBuffer bytes ? bytesOf(bytes) : null);
            appendAll(Proxy.isProxyClass(type) ? "proxy" : type.getName(), shown);
        } else if (!isGuessing) {
            knownByIdentity = type;
            text.append(IDENTITIES.get(part));
        }
    }

    /** Whether it looks like a field that is filled in on first use, such as a protobuf message's size. */
    private static boolean isMemo(Field field) {
        return Modifier.isVolatile(field.getModifiers())
                || (field.getType().isPrimitive()
                        && MEMO.matcher(field.getName()).find());
    }

    private static byte[] bytesOf(ByteBuffer buffer) {
        byte[] bytes = new byte[buffer.remaining()];
        buffer.duplicate().get(bytes);
        return bytes;
    }

    private static List<@Nullable Object> valuesOf(Object part, List<Field> fields) {
        List<@Nullable Object> values = new ArrayList<>(fields.size() + 2);
        fields.forEach(field -> values.add(ReflectionUtils.getField(field, part)));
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
        printsUnreliably = parts.size() > 1 ? kind : printsUnreliably;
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
