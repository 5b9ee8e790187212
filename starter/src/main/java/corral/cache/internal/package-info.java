/** The engine. It is not API, and imports neither Spring, Redis nor Micrometer. Start reading at Read. */
@NullMarked
package corral.cache.internal;

import org.jspecify.annotations.NullMarked;
