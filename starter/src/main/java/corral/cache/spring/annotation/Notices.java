package corral.cache.spring.annotation;

import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Warns of something that was given up, but only the first time. */
final class Notices {

    private static final Logger log = LoggerFactory.getLogger(Notices.class);

    private final Set<String> given = ConcurrentHashMap.newKeySet();

    /** @param format a constant, so that there are only so many to remember */
    void once(String format, @Nullable Object... arguments) {
        if (!given.contains(format) && given.add(format)) {
            log.warn(format + " This is logged once.", arguments);
        }
    }
}
