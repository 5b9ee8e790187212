/** The shared store on Redis, with its own connection. Its Lua scripts are resources of this package. */
@NullMarked
package corral.cache.redis;

import org.jspecify.annotations.NullMarked;
