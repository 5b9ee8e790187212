/** The limiter and circuit breaker in front of the database. */
@NullMarked
package corral.cache.guard;

import org.jspecify.annotations.NullMarked;
