package corral.promises;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Named.named;

import corral.support.FleetTest;
import corral.support.Http.Reply;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Promise 14: Redis holds something that is not an entry. */
class UnreadableEntryTest extends FleetTest {

    static Stream<Named<UnaryOperator<String>>> damage() {
        return Stream.of(
                named("cut off", entry -> entry.substring(0, entry.length() / 2)),
                named("an empty object", entry -> "{}"),
                named("nothing", entry -> ""),
                named("null", entry -> "null"),
                named("the first release's format", entry -> "{\"format\":1,\"stampMicros\":1,\"value\":\"{}\"}"),
                named("an earlier format", entry -> entry.replaceFirst("3", "2")),
                named("a later format", entry -> entry.replaceFirst("3", "4")),
                named("an altered price", entry -> entry.replace("1.00", "9.00")),
                named("an empty value", entry -> entry.replaceAll("\n.*", "\n{}")),
                named("no value", entry -> entry.replaceAll("value\n.*", "null\n")),
                named("an endless life", entry -> entry.replaceFirst("(3 \\d+ \\d+ )", "$199999")),
                named("a stamp in the future", entry -> entry.replaceFirst("3 ", "3 9")));
    }

    @ParameterizedTest
    @MethodSource("damage")
    void promise14ADamagedEntryIsAMissAndIsRepaired(UnaryOperator<String> damage) {
        a.get(region);
        redis.commands().set(entryKey(region), damage.apply(redis.entry(region)));

        assertMissedAndRepaired();
    }

    @Test
    void promise14SoAreKeysOfTheWrongTypeThatNeverExpire() {
        redis.commands().rpush(entryKey(region), "x");
        redis.commands().rpush(leaseKey(region), "x");
        redis.commands().rpush("corral:{" + region + "}:invalidated", "x");

        assertMissedAndRepaired();
    }

    private void assertMissedAndRepaired() {
        Reply miss = b.get(region);
        Reply next = c.get(region);

        assertThat(miss.cacheStatus()).isEqualTo("corral; fwd=uri-miss; stored");
        assertThat(miss.price()).isEqualTo(1);
        assertThat(next.isHit()).isTrue();
        assertThat(next.body()).isEqualTo(miss.body());
    }
}
