/** What both ports do before Spring MVC sees a request: limits on connections and bodies, and their errors. */
@NullMarked
package corral.web;

import org.jspecify.annotations.NullMarked;
