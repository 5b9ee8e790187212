/**
 * The lab: traffic, switches, faults, a tour and a web console for a fleet that runs the {@code demo} profile. It
 * is a program of its own. Its figures come from its own clients and from Postgres, never from the service.
 */
@NullMarked
package corral.lab;

import org.jspecify.annotations.NullMarked;
