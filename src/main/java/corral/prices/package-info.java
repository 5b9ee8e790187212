/** All that knows about prices: the query, the regions and the HTTP API. */
@NullMarked
package corral.prices;

import org.jspecify.annotations.NullMarked;
