/** An open-loop HTTP load generator and the figures it yields. No Spring here: the benchmark uses it too. */
@NullMarked
package corral.lab.load;

import org.jspecify.annotations.NullMarked;
