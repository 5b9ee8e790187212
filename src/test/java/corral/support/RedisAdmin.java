package corral.support;

import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisURI;
import io.lettuce.core.ScriptOutputType;
import io.lettuce.core.api.sync.RedisCommands;
import java.time.Duration;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A test's own connection to Redis, past any proxy. */
public final class RedisAdmin implements AutoCloseable {

    /** Redis's clock cannot be moved, so time passes by moving every stamp and expiry back. */
    private static final String AGE = """
            local function earlier(micros) return string.format('%.0f', micros - ARGV[1] * 1000) end
            for _, key in ipairs(redis.call('KEYS', '*:v[0-9]:*')) do
              local left = redis.call('PTTL', key) - ARGV[1]
              local aged = redis.call('GET', key):gsub('^(3 )(%d+)', function(name, micros)
                return name .. earlier(micros)
              end)
              redis.call('DEL', key)
              if left > 0 then redis.call('SET', key, aged, 'PX', left) end
            end
            for _, key in ipairs(redis.call('KEYS', '*:fence')) do
              local aged = redis.call('GET', key):gsub('^(fence %d+ )(%d+)', function(start, micros)
                return start .. earlier(micros)
              end)
              redis.call('SET', key, aged, 'KEEPTTL')
            end
            for _, key in ipairs(redis.call('KEYS', '*:lease:*')) do
              if redis.call('GET', key) == 'failed' then redis.call('PEXPIRE', key, redis.call('PTTL', key) - ARGV[1]) end
            end
            """;

    private final RedisClient client;
    private final RedisCommands<String, String> commands;

    public RedisAdmin(RedisServer server) {
        this(RedisURI.create(server.host(), server.port()));
    }

    public RedisAdmin(RedisURI uri) {
        client = RedisClient.create(uri);
        commands = client.connect().sync();
    }

    public RedisCommands<String, String> commands() {
        return commands;
    }

    public String entry(String region) {
        return find(region, "v1");
    }

    public String lease(String region) {
        return find(region, "lease");
    }

    /** How often Redis has run this command, also from scripts. */
    public long calls(String command) {
        Matcher calls = Pattern.compile("cmdstat_" + command + ":calls=(\\d+)").matcher(commands.info("commandstats"));
        return calls.find() ? Long.parseLong(calls.group(1)) : 0;
    }

    public long subscribers() {
        return commands.pubsubNumsub("corral:changes").get("corral:changes");
    }

    public void fill() {
        commands.configSet("maxmemory", "1");
    }

    /** As after a failover that a client has not noticed: it follows a primary that is not there. */
    public void makeReadOnly() {
        commands.replicaof("127.0.0.1", Ports.free());
    }

    public void acceptWrites() {
        commands.configSet("maxmemory", "0");
        commands.replicaofNoOne();
    }

    /** Whatever database it came from. */
    private String find(String region, String part) {
        return commands.keys("corral:{" + region + "}:" + part + ":*").stream()
                .findAny()
                .map(commands::get)
                .orElse(null);
    }

    /** As if the last flush were long ago: an aged entry is no miss, and no write waits for forgotten members. */
    void forgetTheFlush() {
        commands.hdel("corral:{corral}:marks", "invalidated", "marked");
        commands.hset("corral:{corral}:marks", "since", "0");
        commands.hset("corral:{corral}:members", "forgotten", "0 0-0 0");
    }

    void age(Duration by) {
        commands.eval(AGE, ScriptOutputType.VALUE, new String[0], Long.toString(by.toMillis()));
    }

    @Override
    public void close() {
        client.shutdown(Duration.ZERO, Duration.ofSeconds(1));
    }
}
