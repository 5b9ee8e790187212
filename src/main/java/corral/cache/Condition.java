package corral.cache;

import com.google.common.base.Throwables;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** How a dependency is doing. It logs each change, so an outage is two lines and not one per request. */
public final class Condition {

    private static final Logger log = LoggerFactory.getLogger(Condition.class);
    private static final String OK = "ok";

    private final String dependency;
    private volatile String state = OK;

    public Condition(String dependency) {
        this.dependency = dependency;
    }

    public void degrade(String to, Throwable cause) {
        if (change(to)) {
            log.warn(
                    "{} is {}: {}",
                    dependency,
                    to,
                    Throwables.getRootCause(cause).toString());
        }
    }

    public void recover() {
        if (isDegraded() && change(OK)) {
            log.info("{} has recovered", dependency);
        }
    }

    public String state() {
        return state;
    }

    public boolean isDegraded() {
        return !state.equals(OK);
    }

    private synchronized boolean change(String to) {
        boolean changed = !state.equals(to);
        state = to;
        return changed;
    }
}
