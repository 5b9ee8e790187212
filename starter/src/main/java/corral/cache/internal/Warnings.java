package corral.cache.internal;

import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Logs each warning only the first time. */
public final class Warnings {

    private static final Logger log = LoggerFactory.getLogger(Warnings.class);

    private final Set<String> given = ConcurrentHashMap.newKeySet();

    /** The format must be a constant, so that there are only so many to remember. */
    public void once(String format, @Nullable Object... arguments) {
        if (!given.contains(format) && given.add(format)) {
            log.warn(format + " This is logged once.", arguments);
        }
    }
}
