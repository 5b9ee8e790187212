/** One file per strategy. Each decides what a request does; the slot does it. */
@NullMarked
package corral.cache.strategy;

import org.jspecify.annotations.NullMarked;
