/**
 * What users touch, starting from {@link corral.cache.Corral}, and what strategy authors touch, starting from
 * {@link corral.cache.Strategy}.
 */
@NullMarked
package corral.cache;

import org.jspecify.annotations.NullMarked;
