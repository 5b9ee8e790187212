/** How the service talks to Postgres: with a deadline, without session state, and knowing which database it is. */
@NullMarked
package corral.postgres;

import org.jspecify.annotations.NullMarked;
