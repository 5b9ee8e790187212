/** The annotations that Corral adds to Spring's: batches, tags, and a TTL for each entry. */
@NullMarked
package corral.cache.annotation;

import org.jspecify.annotations.NullMarked;
