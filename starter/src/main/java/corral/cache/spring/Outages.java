package corral.cache.spring;

import java.sql.SQLException;
import java.util.Objects;
import java.util.Set;
import java.util.regex.Pattern;

/**
 * Tells a failure of infrastructure from an exception that is the caller's answer, such as "not allowed" or "not
 * valid". Only the first counts towards a breaker, is shared with other callers, or earns a stale value.
 */
public final class Outages {

    /** These are named, because most are not on every host's class path. Subclasses count too. */
    private static final Set<String> TYPES = Set.of(
            "corral.cache.UnavailableException",
            "java.net.SocketException",
            "java.net.SocketTimeoutException",
            "java.net.UnknownHostException",
            "java.net.http.HttpTimeoutException",
            "java.nio.channels.ClosedChannelException",
            "java.util.concurrent.TimeoutException",
            "java.sql.SQLTransientConnectionException",
            "java.sql.SQLNonTransientConnectionException",
            "java.sql.SQLRecoverableException",
            "java.sql.SQLTimeoutException",
            "org.springframework.dao.DataAccessResourceFailureException",
            "org.springframework.dao.QueryTimeoutException",
            "org.springframework.dao.RecoverableDataAccessException",
            "org.springframework.dao.TransientDataAccessResourceException",
            "org.springframework.transaction.CannotCreateTransactionException",
            "org.springframework.web.client.HttpServerErrorException",
            "org.springframework.web.client.ResourceAccessException",
            "org.springframework.web.reactive.function.client.WebClientRequestException");

    /** A check that failed for want of its server has still not allowed the caller. */
    private static final Pattern REFUSALS =
            Pattern.compile("org\\.springframework\\.security\\..*|java\\.lang\\.SecurityException");

    /** The classes of SQL state for a lost connection, a lack of resources, an operator's act and a system error. */
    private static final Pattern SQL_STATES = Pattern.compile("(08|53|57|58)...");

    private static final int DEEPEST_CAUSE = 20;

    private Outages() {}

    public static boolean isOutage(Throwable thrown) {
        Throwable cause = thrown;
        for (int depth = 0; cause != null && depth < DEEPEST_CAUSE; depth++, cause = cause.getCause()) {
            for (Class<?> type = cause.getClass(); type != null; type = type.getSuperclass()) {
                if (REFUSALS.matcher(type.getName()).matches()) {
                    return false;
                }
                if (TYPES.contains(type.getName())) {
                    return true;
                }
            }
            if (cause instanceof SQLException sql
                    && SQL_STATES
                            .matcher(Objects.requireNonNullElse(sql.getSQLState(), ""))
                            .matches()) {
                return true;
            }
        }
        return false;
    }
}
