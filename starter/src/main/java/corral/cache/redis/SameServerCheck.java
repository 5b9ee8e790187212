package corral.cache.redis;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import corral.cache.InvalidSettingException;
import java.util.Objects;
import java.util.UUID;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.dao.DataAccessException;
import org.springframework.data.redis.connection.RedisConnectionFactory;

/**
 * Corral copies the settings of a Lettuce factory, but sees only a part of any other factory's. So at start-up it writes
 * a key through the host's factory, and looks for that key on its own connection. If Redis is away, nothing is known.
 */
final class SameServerCheck {

    private static final Pattern NOT_LET_IN = Pattern.compile("NOAUTH|WRONGPASS|Connection refused");

    private SameServerCheck() {}

    /** Returns the key, or null if Redis is away or refuses it. */
    static @Nullable String writeKey(RedisConnectionFactory hosts) {
        org.springframework.data.redis.connection.RedisConnection connection;
        try {
            connection = hosts.getConnection();
        } catch (DataAccessException away) {
            return null;
        } catch (RuntimeException needsItsCaller) {
            throw refusal(hosts, "gives no connection at start-up, and may choose a server for each caller");
        }
        String key = "corral:probe:" + UUID.randomUUID();
        try (connection) {
            connection.stringCommands().pSetEx(key.getBytes(UTF_8), 10_000, new byte[0]);
            return key;
        } catch (RuntimeException refusedOrMocked) {
            return null;
        }
    }

    /**
     * @param ours null if Corral could not connect
     * @param whyNot the reason for that
     */
    static void findKey(String key, RedisTarget target, RedisClients.@Nullable Commands ours, String whyNot) {
        RedisConnectionFactory hosts = Objects.requireNonNull(target.unsure());
        if (ours == null && NOT_LET_IN.matcher(whyNot).find()) {
            throw refusal(
                    hosts,
                    "gets into Redis in a way that Corral cannot see, and %s answers \"%s\""
                            .formatted(target.address(), whyNot));
        }
        long found = ours == null
                ? 1
                : ours.async()
                        .exists(key.getBytes(UTF_8))
                        .toCompletableFuture()
                        .exceptionally(unknown -> 1L)
                        .completeOnTimeout(1L, target.timeout().toNanos(), NANOSECONDS)
                        .join();
        if (found == 0) {
            throw refusal(hosts, "leads to another Redis than " + target.address());
        }
    }

    private static InvalidSettingException refusal(RedisConnectionFactory hosts, String fault) {
        return new InvalidSettingException(
                RedisTarget.CHOICE,
                "must name a LettuceConnectionFactory bean for the cache, because the application's %s %s."
                        .formatted(hosts.getClass().getSimpleName(), fault));
    }
}
