/** The generic cache. Start at {@link corral.cache.Cache}, then read {@link corral.cache.Slot}. */
@NullMarked
package corral.cache;

import org.jspecify.annotations.NullMarked;
