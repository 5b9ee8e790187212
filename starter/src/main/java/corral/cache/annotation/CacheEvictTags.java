package corral.cache.annotation;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.springframework.aot.hint.annotation.Reflective;

/** Evicts the entries that have any of some tags, in every cache, with one write to Redis for each tag. */
@Documented
@Reflective
@Target({ElementType.METHOD, ElementType.ANNOTATION_TYPE})
@Retention(RetentionPolicy.RUNTIME)
public @interface CacheEvictTags {

    /** An expression that gives a tag or a collection of tags. After the method has run, it may read {@code #result}. */
    String value();

    /** An expression that says whether this applies to a call. */
    String condition() default "";

    /** Whether to evict before the method runs, and so also if it throws. */
    boolean beforeInvocation() default false;
}
