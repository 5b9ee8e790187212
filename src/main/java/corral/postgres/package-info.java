/** How the service talks to Postgres: with a deadline, through a pooler or not, and knowing which database it is. */
@NullMarked
package corral.postgres;

import org.jspecify.annotations.NullMarked;
