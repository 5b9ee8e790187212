/** The shared store on Redis. Its Lua scripts are resources of this package. */
@NullMarked
package corral.cache.redis;

import org.jspecify.annotations.NullMarked;
