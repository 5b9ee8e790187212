/** Demo rows, their feed and the fault switches. None of it loads outside the {@code demo} profile. */
@NullMarked
package corral.demo;

import org.jspecify.annotations.NullMarked;
