/**
 * Puts Spring's cache annotations on the engine. Start at {@link
 * corral.cache.spring.annotation.CorralCacheInterceptor}.
 */
@NullMarked
package corral.cache.spring.annotation;

import org.jspecify.annotations.NullMarked;
