package corral.cache.redis;

import static corral.cache.redis.EntryFormat.instant;
import static corral.cache.redis.EntryFormat.micros;
import static java.util.Objects.requireNonNull;

import com.google.common.base.Splitter;
import com.google.common.primitives.Longs;
import corral.cache.Lease;
import corral.cache.Store;
import corral.cache.StoredEntry;
import java.time.Duration;
import java.time.Instant;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;
import org.springframework.core.io.ClassPathResource;
import org.springframework.data.redis.core.StringRedisTemplate;
import org.springframework.data.redis.core.script.RedisScript;

/** The {@link Store} on Redis: one Lua script per operation, each safe to run twice. */
final class RedisStore implements Store {

    /** Longer than any entry can live, so that an invalidation outlasts all that it invalidates. */
    private static final Duration KEEP_INVALIDATION = Duration.ofDays(4);

    private static final RedisScript<String> READ = script("read");
    private static final RedisScript<String> ACQUIRE = script("acquire");
    private static final RedisScript<String> REPLACE_LEASE = script("replace-lease");
    private static final RedisScript<String> WRITE = script("write");
    private static final RedisScript<String> INVALIDATE = script("invalidate");

    private final StringRedisTemplate redis;
    private final RedisKeys keys;
    private final RedisBreaker breaker;
    private final RedisSubscription subscription;

    RedisStore(StringRedisTemplate redis, RedisKeys keys, RedisBreaker breaker, RedisSubscription subscription) {
        this.redis = redis;
        this.keys = keys;
        this.breaker = breaker;
        this.subscription = subscription;
    }

    @Override
    public Snapshot read(String key) {
        List<String> reply = Splitter.on(' ').limit(3).splitToList(run(READ, key));
        return new Snapshot(time(reply.get(0)), time(reply.get(1)), EntryFormat.read(reply.get(2)));
    }

    @Override
    public boolean knows(String key) {
        return breaker.call(() -> requireNonNull(redis.countExistingKeys(keys.of(key)))) > 0;
    }

    @Override
    public Lease.State acquire(String key, String token, Duration ttl) {
        return Lease.State.valueOf(run(ACQUIRE, key, token, ttl.toMillis()));
    }

    @Override
    public void renew(String key, String token, Duration ttl) {
        run(REPLACE_LEASE, key, token, token, ttl.toMillis());
    }

    @Override
    public void release(String key, String token) {
        run(REPLACE_LEASE, key, token, "", 0);
    }

    @Override
    public void releaseAsFailed(String key, String token, Duration quiet) {
        run(REPLACE_LEASE, key, token, "failed", quiet.toMillis());
    }

    @Override
    public boolean write(String key, StoredEntry entry, Duration keepFor, @Nullable String token) {
        String reply = run(
                WRITE,
                key,
                EntryFormat.write(entry),
                micros(entry.stamp()),
                entry.stamp().plus(keepFor).toEpochMilli(),
                Objects.requireNonNullElse(token, ""),
                keys.channel(),
                key);
        boolean stored = reply.equals("stored");
        if (stored) {
            breaker.wrote();
        }
        return stored;
    }

    @Override
    public Instant invalidate(String key) {
        return time(run(INVALIDATE, key, KEEP_INVALIDATION.toMillis(), keys.channel(), key));
    }

    @Override
    public Map<String, Instant> invalidations(List<String> wanted) {
        List<String> names = wanted.stream().map(keys::invalidated).toList();
        List<@Nullable String> times =
                breaker.call(() -> requireNonNull(redis.opsForValue().multiGet(names)));
        Map<String, Instant> found = new HashMap<>();
        for (int i = 0; i < wanted.size(); i++) {
            String time = times.get(i);
            if (time != null) {
                found.put(wanted.get(i), time(time));
            }
        }
        return found;
    }

    @Override
    public void subscribe(BiConsumer<String, Instant> subscriber) {
        subscription.listen(message -> {
            List<String> parts = Splitter.on(' ').limit(2).splitToList(message);
            if (parts.size() == 2) {
                subscriber.accept(parts.get(1), time(parts.get(0)));
            }
        });
    }

    private String run(RedisScript<String> script, String key, Object... arguments) {
        Object[] text = Arrays.stream(arguments).map(String::valueOf).toArray();
        return breaker.call(() -> requireNonNull(redis.execute(script, keys.of(key), text)));
    }

    private static Instant time(String micros) {
        return instant(Objects.requireNonNullElse(Longs.tryParse(micros), 0L));
    }

    private static RedisScript<String> script(String name) {
        return RedisScript.of(new ClassPathResource(name + ".lua", RedisStore.class), String.class);
    }
}
