/** The application class, and the wiring that joins the cache to Postgres, Redis and the actuator. */
@NullMarked
package corral;

import org.jspecify.annotations.NullMarked;
