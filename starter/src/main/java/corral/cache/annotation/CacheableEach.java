package corral.cache.annotation;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.springframework.aot.hint.annotation.Reflective;
import org.springframework.core.annotation.AliasFor;

/**
 * Caches a method that takes a collection of ids, with an entry for each id. The method is called with only the ids that no
 * instance has or is loading, up to 500 at a time. An id that its result lacks is cached as absent.
 *
 * <p>An id has the key that the arguments would give with that id in place of the collection. So {@code findAll(tenant, ids)}
 * shares its entries with a {@code @Cacheable} {@code find(tenant, id)}.
 *
 * <p>The method returns a {@code Map} by id, or with {@link #resultId} a collection. A {@code CompletableFuture} or a
 * {@code Mono} of either will do, and so will a {@code Flux}.
 */
@Documented
@Reflective
@Target({ElementType.METHOD, ElementType.ANNOTATION_TYPE})
@Retention(RetentionPolicy.RUNTIME)
public @interface CacheableEach {

    @AliasFor("cacheNames")
    String[] value() default {};

    /** One cache. If none is given, it is that of the class's {@code @CacheConfig}. */
    @AliasFor("value")
    String[] cacheNames() default {};

    /** The name of the parameter that has the ids. It is needed only if several parameters are collections. */
    String ids() default "";

    /** An expression for one id's key. In it, the collection's parameter stands for that id. */
    String key() default "";

    /** An expression that says whether this applies to a call. In it, the collection's parameter is the whole collection. */
    String condition() default "";

    /** An expression that keeps one value out of the cache. That value is {@code #result}, and null if it is absent. */
    String unless() default "";

    /** For a method that returns a collection: an expression for the id of one element, such as {@code #result.id}. */
    String resultId() default "";
}
