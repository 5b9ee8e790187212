/** Joins the engine to Spring Boot: auto-configuration, settings, meters, health and the actuator endpoint. */
@NullMarked
package corral.cache.spring;

import org.jspecify.annotations.NullMarked;
