/** A model of what each strategy costs under someone else's traffic. docs/sizing.md has its method and its error. */
@NullMarked
package corral.lab.sizing;

import org.jspecify.annotations.NullMarked;
