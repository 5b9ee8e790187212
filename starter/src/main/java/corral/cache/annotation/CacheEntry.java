package corral.cache.annotation;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.springframework.aot.hint.annotation.Reflective;

/**
 * Gives a TTL and tags to what a method's {@code @Cacheable}, {@code @CachePut} or {@link CacheableEach} stores. Both
 * expressions may read the arguments and {@code #result}. In a batch, they are evaluated for each id and its value.
 */
@Documented
@Reflective
@Target({ElementType.METHOD, ElementType.ANNOTATION_TYPE})
@Retention(RetentionPolicy.RUNTIME)
public @interface CacheEntry {

    /**
     * A duration such as {@code 30s}, a placeholder for one, or an expression that gives a {@code Duration} or the
     * {@code Instant} of expiry. The value is never served past it. If it is already over, the value is not cached.
     */
    String ttl() default "";

    /** An expression that gives a tag or a collection of tags, for {@link CacheEvictTags}. */
    String tags() default "";
}
