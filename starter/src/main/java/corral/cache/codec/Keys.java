package corral.cache.codec;

import corral.cache.internal.Alias;
import corral.cache.internal.Key;
import java.util.HexFormat;
import java.util.Locale;
import java.util.UUID;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.springframework.cache.interceptor.SimpleKey;
import org.springframework.context.i18n.LocaleContext;
import org.springframework.context.i18n.LocaleContextHolder;
import org.springframework.core.NestedExceptionUtils;
import org.springframework.core.convert.ConversionException;
import org.springframework.core.convert.ConversionService;
import org.springframework.core.convert.ConverterNotFoundException;
import org.springframework.data.redis.cache.RedisCacheConfiguration;

/**
 * Turns a key object into a {@link Key}. Its text is the one that Spring's Redis cache would give it, so {@code 1L},
 * {@code 1} and {@code "1"} are evicted together. Its variant tells them apart, so each has an entry of its own.
 */
public final class Keys {

    /**
     * The name that a key object is given, with what its cache must know about that object.
     *
     * @param partThatPrintsUnreliably the class of a part that may print differently in an equal key. A write with the key cannot
     *     find all the keys that it must reach, and so must clear the cache.
     * @param partKnownByIdentity the class of a part that has neither equals nor toString
     */
    public record Name(
            Key key,
            @Nullable Class<?> partThatPrintsUnreliably,
            @Nullable Class<?> partKnownByIdentity) {}

    private static final String USUAL_CONVERTERS =
            listOf(RedisCacheConfiguration.defaultCacheConfig().getConversionService());

    private final Function<Object, String> springText;
    private final ClassValue<Boolean> hasConverter;

    /** Whether the host has added no converter, so that a key's text is known to depend on the key alone. */
    private final boolean hasUsualConverters;

    /** @param springText gives a key's text as Spring's Redis cache does, with these converters */
    public Keys(Function<Object, String> springText, ConversionService converters) {
        this.springText = springText;
        this.hasConverter = Classes.cached(type -> converters.canConvert(type, String.class));
        this.hasUsualConverters = listOf(converters).equals(USUAL_CONVERTERS);
    }

    /** A conversion service shows its converters only in its text. */
    private static String listOf(ConversionService converters) {
        return converters.getClass() + converters.toString().replaceAll("@\\p{XDigit}+", "");
    }

    /** Throws IllegalArgumentException if nothing can be cached under the key. The message never shows its contents. */
    public Name of(String prefix, Object key) {
        if (key instanceof String text) {
            return new Name(bounded(prefix, text, ""), null, null);
        } else if (hasUsualConverters && (key instanceof Long || key instanceof Integer || key instanceof UUID)) {
            return new Name(bounded(prefix, key.toString(), key.getClass().getSimpleName()), null, null);
        } else if (hasUsualConverters && key instanceof Enum<?> constant) {
            return new Name(
                    bounded(
                            prefix,
                            constant.name(),
                            constant.getDeclaringClass().getName()),
                    null,
                    null);
        }
        try {
            return ofObject(prefix, key);
        } catch (RuntimeException | StackOverflowError failure) {
            throw new IllegalArgumentException("A %s cannot be a key. %s Make the key of ids, strings or records."
                    .formatted(
                            key.getClass().getTypeName(),
                            failure instanceof Refusal
                                    ? failure.getMessage()
                                    : "Printing it threw " + failure.getClass().getName() + "."));
        }
    }

    /** Null if the key's name has to be spelt out each time. A converter of the host's may depend on anything. */
    public @Nullable Alias aliasOf(String prefix, Object key) {
        return hasUsualConverters ? KeySnapshot.of(prefix, key) : null;
    }

    private Name ofObject(String prefix, Object key) {
        KeyContents contents =
                new KeyContents(key, part -> hasConverter.get(part.getClass()) ? springText.apply(part) : null);
        if (contents.partKnownByIdentity == key.getClass()) {
            throw new Refusal("It has no toString, and equals only itself.");
        }
        // Spring's own converter for a method's arguments is their toString.
        boolean converted = hasConverter.get(key.getClass()) && !(hasUsualConverters && key instanceof SimpleKey);
        String printed = converted
                ? convertedOrNull(key, contents)
                : KeyClass.of(key.getClass()).hasToString() ? key.toString() : null;
        String text = printed == null ? contents.text.toString() : contents.withoutHashes(printed);
        String variant = contents.subclasses.isEmpty()
                ? contents.text.toString()
                : contents.text.toString() + contents.subclasses;
        if (converted && printed != null && contents.hasDateOrTime) {
            variant += text;
            text = contents.withoutHashes(textInEveryLocale(key));
        }
        // A converter, or a toString that calls other code, may show a field that equals ignores.
        boolean mayShowIgnoredField = !contents.everyToStringIsPlain || (converted && !Classes.isJdk(key.getClass()));
        Class<?> unreliable = contents.partThatPrintsUnreliably == null && mayShowIgnoredField
                ? contents.partThatIgnoresFields
                : contents.partThatPrintsUnreliably;
        return new Name(bounded(prefix, text, variant), unreliable, contents.partKnownByIdentity);
    }

    /** Null for a container of things that Spring has no way to print. */
    private @Nullable String convertedOrNull(Object key, KeyContents contents) {
        try {
            return springText.apply(key);
        } catch (ConversionException | IllegalStateException failure) {
            if (NestedExceptionUtils.getMostSpecificCause(failure) instanceof ConverterNotFoundException
                    || (failure instanceof IllegalStateException && contents.mayShowHashes())) {
                return null;
            }
            throw failure;
        }
    }

    /** Spring prints a date for the thread's locale, and from JDK 20 a time has a narrow space in it. */
    private String textInEveryLocale(Object key) {
        LocaleContext threads = LocaleContextHolder.getLocaleContext();
        LocaleContextHolder.setLocaleContext(() -> Locale.US);
        try {
            return springText.apply(key).replace("\u202fAM", " AM").replace("\u202fPM", " PM");
        } finally {
            LocaleContextHolder.setLocaleContext(threads);
        }
    }

    private static Key bounded(String prefix, String text, String variant) {
        String whole = prefix.isEmpty() ? text : prefix + text;
        String shortVariant = variant.length() > Key.MAX_LENGTH ? digest(variant) : variant;
        // The "#" tells it from a string that looks like the digest.
        return Key.isValidText(whole)
                ? new Key(whole, shortVariant)
                : new Key(Key.headOf(whole) + digest(whole), "#" + shortVariant);
    }

    private static String digest(String text) {
        return "sha256:" + HexFormat.of().formatHex(Key.sha256(text));
    }
}
