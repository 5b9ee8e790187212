package corral.cache.spring;

import java.sql.SQLException;
import java.util.List;
import java.util.Map;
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
            "org.springframework.web.reactive.function.client.WebClientRequestException",
            "com.datastax.oss.driver.api.core.AllNodesFailedException",
            "com.datastax.oss.driver.api.core.DriverTimeoutException",
            "com.mongodb.MongoSocketException",
            "com.mongodb.MongoTimeoutException",
            "feign.FeignException$FeignServerException",
            "feign.RetryableException",
            "io.github.resilience4j.circuitbreaker.CallNotPermittedException",
            "io.lettuce.core.RedisCommandTimeoutException",
            "io.lettuce.core.RedisConnectionException",
            "io.netty.handler.timeout.TimeoutException",
            "io.r2dbc.spi.R2dbcNonTransientResourceException",
            "io.r2dbc.spi.R2dbcTimeoutException",
            "io.r2dbc.spi.R2dbcTransientResourceException",
            "jakarta.persistence.QueryTimeoutException",
            "jakarta.ws.rs.ServerErrorException",
            "org.apache.hc.core5.http.ConnectionClosedException",
            "org.apache.hc.core5.http.ConnectionRequestTimeoutException",
            "org.apache.hc.core5.http.NoHttpResponseException",
            "org.apache.http.NoHttpResponseException",
            "org.apache.http.conn.ConnectTimeoutException",
            "org.hibernate.exception.JDBCConnectionException",
            "reactor.netty.http.client.PrematureCloseException",
            "redis.clients.jedis.exceptions.JedisConnectionException");

    /** These clients have one type for every status, and begin its message with the status. */
    private static final Map<String, Pattern> STATUSES = Map.of(
            "org.springframework.web.reactive.function.client.WebClientResponseException",
            Pattern.compile("5\\d\\d\\b"),
            "retrofit2.HttpException",
            Pattern.compile("HTTP 5\\d\\d\\b"),
            "io.grpc.StatusRuntimeException",
            Pattern.compile("UNAVAILABLE|DEADLINE_EXCEEDED"),
            "io.grpc.StatusException",
            Pattern.compile("UNAVAILABLE|DEADLINE_EXCEEDED"));

    /** A check that failed for want of its server has still not allowed the caller. */
    private static final Pattern REFUSALS =
            Pattern.compile("org\\.springframework\\.security\\..*|java\\.lang\\.SecurityException");

    /** The classes of SQL state for a lost connection, a lack of resources, an operator's act and a system error. */
    private static final Pattern SQL_STATES = Pattern.compile("(08|53|57|58)...");

    private static final int DEEPEST_CAUSE = 20;

    private final List<Class<?>> hostsTypes;

    /** @param hostsTypes those that the host has named in {@code corral.outage-exceptions} */
    public Outages(List<Class<?>> hostsTypes) {
        this.hostsTypes = hostsTypes;
    }

    public boolean isOutage(Throwable thrown) {
        Throwable cause = thrown;
        for (int depth = 0; cause != null && depth < DEEPEST_CAUSE; depth++, cause = cause.getCause()) {
            for (Class<?> type = cause.getClass(); type != null; type = type.getSuperclass()) {
                if (hostsTypes.contains(type) || TYPES.contains(type.getName()) || hasOutageStatus(cause, type)) {
                    return true;
                }
                if (REFUSALS.matcher(type.getName()).matches()) {
                    return false;
                }
            }
        }
        return false;
    }

    private static boolean hasOutageStatus(Throwable cause, Class<?> type) {
        if (cause instanceof SQLException sql) {
            return SQL_STATES.matcher(String.valueOf(sql.getSQLState())).matches();
        }
        Pattern status = STATUSES.get(type.getName());
        return status != null
                && status.matcher(String.valueOf(cause.getMessage())).lookingAt();
    }
}
