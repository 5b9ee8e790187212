package corral.cache.annotation;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.springframework.aot.hint.annotation.Reflective;
import org.springframework.core.annotation.AliasFor;

/** Evicts the key of each id in a collection, and waits for the other instances once. Keys are as for {@link CacheableEach}. */
@Documented
@Reflective
@Target({ElementType.METHOD, ElementType.ANNOTATION_TYPE})
@Retention(RetentionPolicy.RUNTIME)
public @interface CacheEvictEach {

    @AliasFor("cacheNames")
    String[] value() default {};

    /** If none is given, they are those of the class's {@code @CacheConfig}. */
    @AliasFor("value")
    String[] cacheNames() default {};

    /** The name of the parameter that has the ids. It is needed only if several parameters are collections. */
    String ids() default "";

    /** An expression for one id's key. In it, the collection's parameter stands for that id. */
    String key() default "";

    /** An expression that says whether this applies to a call. In it, the collection's parameter is the whole collection. */
    String condition() default "";

    /** Whether to evict before the method runs, and so also if it throws. */
    boolean beforeInvocation() default false;
}
