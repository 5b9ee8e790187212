/** The cache's Micrometer meters. */
@NullMarked
package corral.cache.metrics;

import org.jspecify.annotations.NullMarked;
