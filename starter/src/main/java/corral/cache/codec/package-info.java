/** The default codec, which carries a service's own objects through Redis, and the text form of its keys. */
@NullMarked
package corral.cache.codec;

import org.jspecify.annotations.NullMarked;
