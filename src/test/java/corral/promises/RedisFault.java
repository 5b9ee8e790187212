package corral.promises;

import corral.support.Member;
import corral.support.RedisAdmin;
import java.time.Duration;
import java.util.List;

/** The ways in which Redis goes wrong. */
enum RedisFault {
    CUT,
    FROZEN,
    SLOWER_THAN_THE_TIMEOUT,
    FULL,
    READ_ONLY,
    FLUSHED;

    void strike(List<Member> members, RedisAdmin redis) {
        switch (this) {
            case CUT -> members.forEach(member -> member.redis().cut());
            case FROZEN -> members.forEach(member -> member.redis().freeze());
            case SLOWER_THAN_THE_TIMEOUT ->
                members.forEach(member -> member.redis().delay(Duration.ofMillis(700)));
            case FULL -> redis.fill();
            case READ_ONLY -> redis.makeReadOnly();
            case FLUSHED -> {
                redis.commands().flushall();
                redis.commands().scriptFlush();
            }
        }
    }
}
