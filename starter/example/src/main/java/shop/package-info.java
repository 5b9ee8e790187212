/** A shop for many tenants. Only {@link shop.PriceLists} knows that Corral exists. */
@NullMarked
package shop;

import org.jspecify.annotations.NullMarked;
