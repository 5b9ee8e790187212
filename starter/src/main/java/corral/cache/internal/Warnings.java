package corral.cache.internal;

import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Logs each warning only the first time. */
public final class Warnings {

    private static final Logger log = LoggerFactory.getLogger(Warnings.class);

    private static final int MAX_CAUSES = 20;
    private static final Pattern NUMBER = Pattern.compile("\\b\\d+\\b");

    private final Set<String> given = ConcurrentHashMap.newKeySet();
    private final Set<String> causes = ConcurrentHashMap.newKeySet();

    /** The format must be a constant, so that there are only so many to remember. */
    public void once(String format, @Nullable Object... arguments) {
        if (!given.contains(format) && given.add(format)) {
            log.warn(format + " This is logged once.", arguments);
        }
    }

    /** For a warning that is given again for another cause. Causes that differ only in their numbers are the same. */
    public void oncePerCause(String format, String cache, @Nullable String cause) {
        if (causes.size() < MAX_CAUSES
                && causes.add(format + NUMBER.matcher(String.valueOf(cause)).replaceAll(""))) {
            log.warn(format + " This is logged once.", cache, cause);
        }
    }
}
