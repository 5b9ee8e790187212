package corral.cache.internal;

import java.util.Objects;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** How a dependency is doing. It logs each change, so an outage is two lines and not one per request. */
public final class DependencyState {

    private static final Logger log = LoggerFactory.getLogger(DependencyState.class);
    private static final String OK = "ok";

    private final String dependency;
    private volatile String state = OK;
    private volatile String cause = "";

    public DependencyState(String dependency) {
        this.dependency = dependency;
    }

    public static Throwable rootOf(Throwable failure) {
        Throwable root = failure;
        for (int depth = 0; depth < 20; depth++) {
            root = Objects.requireNonNullElse(root.getCause(), root);
        }
        return root;
    }

    public synchronized void degrade(String to, String because) {
        if (!state.equals(to)) {
            log.warn("{} is {}: {}", dependency, to, because);
            cause = because;
            state = to;
        }
    }

    public void recover() {
        if (isDegraded()) {
            synchronized (this) {
                if (isDegraded()) {
                    log.info("{} has recovered", dependency);
                    cause = "";
                    state = OK;
                }
            }
        }
    }

    public String state() {
        return state;
    }

    /** What began the present state, or nothing if all is well. */
    public String cause() {
        return cause;
    }

    public boolean isDegraded() {
        return !state.equals(OK);
    }
}
