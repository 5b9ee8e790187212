package corral.cache.codec;

import java.io.File;
import java.lang.reflect.Array;
import java.lang.reflect.Proxy;
import java.net.URI;
import java.nio.charset.Charset;
import java.nio.file.FileSystems;
import java.nio.file.Path;
import java.sql.Timestamp;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.Date;
import java.util.HexFormat;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.cache.interceptor.SimpleKey;

/**
 * Turns a key object into a cache's key. Unequal keys get different text, and equal ones the same text on every JVM.
 *
 * <p>An ordinary string is its own text. Any other key starts with {@code @}: {@code @42} is an Integer, {@code @42L} a
 * Long, {@code @("eu",42L)} a method's two arguments and {@code @"@home"} a string that itself starts so.
 */
public final class Keys {

    private static final int MAX_LENGTH = 1024;
    private static final int MAX_DEPTH = 100;
    private static final int MAX_PARTS = 1_000_000;
    private static final int CHARS_PER_PART = 16;
    private static final Pattern ESCAPE = Pattern.compile("%\\p{XDigit}{2}");

    private StringBuilder text = new StringBuilder(64).append('@');
    private int depth;
    private int parts;

    private Keys() {}

    /**
     * Returns at most 1,024 chars of whole Unicode.
     *
     * @throws UnstableKeyException if equal keys could not be given the same text
     */
    public static String encode(@Nullable Object key) {
        if (key instanceof String string && isOrdinary(string)) {
            return string;
        }
        if (key instanceof Long number) {
            return "@" + number.longValue() + "L";
        }
        if (key instanceof Integer number) {
            return "@" + number.intValue();
        }
        Keys keys = new Keys();
        keys.append(key);
        String text = keys.text.toString();
        return text.length() <= MAX_LENGTH ? text : "@sha256:" + HexFormat.of().formatHex(Classes.sha256(text));
    }

    private static boolean isOrdinary(String key) {
        if (key.length() > MAX_LENGTH || key.isBlank() || key.charAt(0) == '@') {
            return false;
        }
        for (int i = 0; i < key.length(); i++) {
            if (needsEscape(key, i)) {
                return false;
            }
        }
        return true;
    }

    /** A control character cannot be typed, and half of a surrogate pair has no UTF-8. */
    private static boolean needsEscape(String string, int i) {
        char c = string.charAt(i);
        if (!Character.isSurrogate(c)) {
            return c < ' ';
        }
        return Character.isHighSurrogate(c)
                ? i + 1 == string.length() || !Character.isLowSurrogate(string.charAt(i + 1))
                : i == 0 || !Character.isHighSurrogate(string.charAt(i - 1));
    }

    private void append(@Nullable Object key) {
        if (key == null) {
            text.append("null");
        } else if (++parts > MAX_PARTS) {
            throw new UnstableKeyException(key.getClass(), "the key is too large");
        } else if (key instanceof String string) {
            appendQuoted(string);
        } else if (key instanceof Long number) {
            text.append(number.longValue()).append('L');
        } else if (key instanceof Integer || key instanceof Boolean) {
            text.append(key);
        } else if (key instanceof Enum<?> constant) {
            text.append(constant.getDeclaringClass().getName()).append('.').append(constant.name());
        } else if (key instanceof Date date && Classes.isJdk(key.getClass())) {
            // A java.sql.Date equals the java.util.Date of the same moment.
            text.append(date instanceof Timestamp time ? "Timestamp(" + time.toInstant() : "Date(" + millis(date))
                    .append(')');
        } else if (!(key instanceof SimpleKey) && Classes.isScalar(key.getClass())) {
            appendNamed(key.getClass().getSimpleName(), scalarText(key));
        } else if (key instanceof File || key instanceof Charset) {
            appendNamed(key instanceof File ? "File" : "Charset", key.toString());
        } else if (key instanceof Path path && path.getFileSystem().equals(FileSystems.getDefault())) {
            appendNamed("Path", path.toString());
        } else if (++depth > MAX_DEPTH) {
            throw new UnstableKeyException(key.getClass(), "it contains itself, or is nested over 100 deep");
        } else {
            appendComposite(key);
            depth--;
        }
    }

    private void appendComposite(Object key) {
        Class<?> type = key.getClass();
        if (type == SimpleKey.class) {
            appendAll("(", Arrays.asList(KeyFields.arguments((SimpleKey) key)), ")");
        } else if (key instanceof Object[] array) {
            appendAll("array[", Arrays.asList(array), "]");
        } else if (key instanceof byte[] bytes) {
            text.append("byte[").append(HexFormat.of().formatHex(bytes)).append(']');
        } else if (type.isArray()) {
            List<Object> elements = new ArrayList<>();
            for (int i = 0; i < Array.getLength(key); i++) {
                elements.add(Array.get(key, i));
            }
            appendAll(type.getComponentType() + "[", elements, "]");
        } else if (type.isHidden() || Proxy.isProxyClass(type)) {
            throw new UnstableKeyException(type, "it is a lambda or a proxy");
        } else if (key instanceof IdentityHashMap || (Classes.isJdk(type) && !KeyFields.hasEquals(type))) {
            throw new UnstableKeyException(type, "it is compared by identity");
        } else if (!KeyFields.hasEquals(type)) {
            appendFields(key);
        } else if (key instanceof List<?> list) {
            appendAll("[", list, "]");
        } else if (key instanceof Set<?> set) {
            appendSorted("{", set);
        } else if (key instanceof Map<?, ?> map) {
            appendSorted("map{", map.entrySet());
        } else if (key instanceof Map.Entry<?, ?> entry) {
            appendAll("<", Arrays.asList(entry.getKey(), entry.getValue()), ">");
        } else if (key instanceof Optional<?> optional) {
            appendAll("Optional(", optional.stream().toList(), ")");
        } else {
            appendFields(key);
        }
    }

    private void appendFields(Object key) {
        KeyFields.Compared compared = KeyFields.of(key);
        text.append(compared.type().getName()).append('(');
        String separator = "";
        for (Map.Entry<String, Object> field : compared.fields()) {
            text.append(separator).append(field.getKey()).append('=');
            append(field.getValue());
            separator = ",";
        }
        text.append(')');
    }

    private void appendNamed(String type, String value) {
        text.append(type).append('(');
        appendQuoted(value);
        text.append(')');
    }

    private void appendAll(String open, Collection<?> elements, String close) {
        text.append(open);
        String separator = "";
        for (Object element : elements) {
            text.append(separator);
            append(element);
            separator = ",";
        }
        text.append(close);
    }

    private void appendSorted(String open, Collection<?> elements) {
        StringBuilder whole = text;
        List<String> texts = new ArrayList<>();
        for (Object element : elements) {
            text = new StringBuilder();
            append(element);
            texts.add(text.toString());
        }
        Collections.sort(texts);
        text = whole.append(open).append(String.join(",", texts)).append('}');
    }

    private void appendQuoted(String string) {
        parts += string.length() / CHARS_PER_PART;
        text.append('"');
        for (int i = 0; i < string.length(); i++) {
            char c = string.charAt(i);
            if (needsEscape(string, i)) {
                text.append("\\u").append(HexFormat.of().toHexDigits(c));
            } else if (c == '"' || c == '\\') {
                text.append('\\').append(c);
            } else {
                text.append(c);
            }
        }
        text.append('"');
    }

    @SuppressWarnings("JavaUtilDate") // The key is one.
    private static long millis(Date date) {
        return date.getTime();
    }

    private static String scalarText(Object scalar) {
        // JDK 19 changed the decimal text of some doubles.
        if (scalar instanceof Double number) {
            return Double.toHexString(number);
        } else if (scalar instanceof Float number) {
            return Float.toHexString(number);
        } else if (scalar instanceof OptionalDouble number && number.isPresent()) {
            return Double.toHexString(number.getAsDouble());
        } else if (scalar instanceof Locale locale) {
            return locale + " " + locale.toLanguageTag();
        } else if (scalar instanceof URI uri) {
            return uriText(uri);
        }
        return scalar.toString();
    }

    /** Equal URIs may differ in the case of their scheme, host and escapes. */
    private static String uriText(URI uri) {
        String rest = uri.getHost() == null
                ? uri.getRawSchemeSpecificPart()
                : "//" + (uri.getRawUserInfo() == null ? "" : uri.getRawUserInfo() + "@")
                        + uri.getHost().toLowerCase(Locale.ROOT)
                        + (uri.getPort() == -1 ? "" : ":" + uri.getPort())
                        + uri.getRawPath()
                        + (uri.getRawQuery() == null ? "" : "?" + uri.getRawQuery());
        String whole = (uri.getScheme() == null ? "" : uri.getScheme().toLowerCase(Locale.ROOT) + ":")
                + rest
                + (uri.getRawFragment() == null ? "" : "#" + uri.getRawFragment());
        return ESCAPE.matcher(whole).replaceAll(escape -> escape.group().toUpperCase(Locale.ROOT));
    }
}
