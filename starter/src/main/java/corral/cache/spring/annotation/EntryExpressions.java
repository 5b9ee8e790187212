package corral.cache.spring.annotation;

import corral.cache.EntryOptions;
import corral.cache.InvalidSettingException;
import corral.cache.internal.Lifetime;
import corral.cache.spring.SettingText;
import corral.cache.spring.annotation.CorralCacheInterceptor.Operation;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoField;
import java.time.temporal.TemporalAccessor;
import java.util.Arrays;
import java.util.Collection;
import java.util.Date;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.springframework.expression.EvaluationException;
import org.springframework.util.ObjectUtils;

/** Turns what the expressions of {@code @CacheEntry} and {@code @CacheEvictTags} give into a TTL and tags. */
final class EntryExpressions {

    private final String method;
    private final String ttl;
    private final @Nullable Duration fixedTtl;
    private final String tags;

    /** @param ttl with its placeholders resolved */
    EntryExpressions(String method, String ttl, String tags) {
        this.method = method;
        this.ttl = ttl;
        this.fixedTtl = durationIn(ttl);
        this.tags = tags;
    }

    /** Null if the text is not a duration. */
    static @Nullable Duration durationIn(String text) {
        try {
            return SettingText.duration("ttl", text);
        } catch (InvalidSettingException anExpression) {
            return null;
        }
    }

    /** A null gives no tag. Anything that is not text is taken as it prints, so the id 7 is the tag "7". */
    static List<String> tagsIn(@Nullable Object given) {
        Object tag = ObjectUtils.unwrapOptional(given);
        Collection<?> many = tag instanceof Collection<?> collection
                ? collection
                : ObjectUtils.isArray(tag) ? Arrays.asList(ObjectUtils.toObjectArray(tag)) : null;
        if (many != null) {
            return many.stream().flatMap(each -> tagsIn(each).stream()).toList();
        }
        return tag == null ? List.of() : List.of(tag.toString());
    }

    static IllegalStateException failure(String annotation, String method, RuntimeException cause) {
        return new IllegalStateException(
                "The %s of %s has failed. %s".formatted(annotation, method, cause.getMessage()), cause);
    }

    /**
     * An expression that reads a field of {@code #result} has no answer for a null. That null then has the cache's TTL, and
     * is evicted with any tag.
     */
    Lifetime lifetimeOf(Operation operation, @Nullable Object value) {
        try {
            Optional<List<String>> named = evaluate(operation, tags, value, EntryExpressions::tagsIn);
            Duration life = fixedTtl != null
                    ? fixedTtl
                    : evaluate(operation, ttl, value, EntryExpressions::ttlIn).orElse(null);
            Lifetime lifetime = Lifetime.of(new EntryOptions(life, Set.copyOf(named.orElseGet(List::of))));
            return named.isPresent() ? lifetime : lifetime.withEveryTag();
        } catch (RuntimeException cause) {
            throw failure("@CacheEntry", method, cause);
        }
    }

    private static <T> Optional<T> evaluate(
            Operation operation,
            String expression,
            @Nullable Object value,
            Function<@Nullable Object, @Nullable T> reader) {
        try {
            return Optional.ofNullable(
                    reader.apply(expression.isBlank() ? null : operation.evaluate(expression, value)));
        } catch (EvaluationException failure) {
            if (value == null && expression.contains("#result")) {
                return Optional.empty();
            }
            throw failure;
        }
    }

    /** This is the one place that reads the host's wall clock, because the host's own code has named a time on it. */
    @SuppressWarnings("JavaUtilDate") // Its toInstant throws for a java.sql.Date.
    private static @Nullable Duration ttlIn(@Nullable Object given) {
        if (given == null || given instanceof Duration) {
            return (Duration) given;
        } else if (given instanceof String text) {
            return SettingText.duration("ttl", text);
        } else if (given instanceof Date date) {
            return ttlIn(Instant.ofEpochMilli(date.getTime()));
        } else if (given instanceof TemporalAccessor time && time.isSupported(ChronoField.INSTANT_SECONDS)) {
            return Duration.between(Instant.now(), Instant.from(time));
        }
        throw new IllegalArgumentException("Its ttl is a %s. Give a Duration, an Instant or a time with a zone."
                .formatted(given.getClass().getName()));
    }
}
