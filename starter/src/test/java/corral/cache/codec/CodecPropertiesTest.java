package corral.cache.codec;

import static org.assertj.core.api.Assertions.assertThat;

import corral.cache.internal.Key;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Combinators;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import net.jqwik.api.ShrinkingMode;
import org.springframework.cache.interceptor.SimpleKey;

/** Values and keys that are nested at random, of the characters that the key's text gives a meaning to. */
class CodecPropertiesTest {

    record Pair(Object left, Object right) {}

    @Provide
    Arbitrary<Object> nested() {
        Arbitrary<Object> scalars = Arbitraries.oneOf(
                Arbitraries.strings()
                        .withChars("@\"\\,()[]{}1L \0é\ud83d\ude00")
                        .ofMaxLength(3),
                Arbitraries.of(1, 1L, 1.0, "1", "null", "x".repeat(600)),
                Arbitraries.bigDecimals());
        return Arbitraries.recursive(() -> scalars, CodecPropertiesTest::holding, 0, 3);
    }

    private static Arbitrary<Object> holding(Arbitrary<Object> parts) {
        return Combinators.combine(
                        parts.injectNull(0.1), parts, Arbitraries.integers().between(0, 8))
                .as((first, second, kind) -> switch (kind) {
                    case 0 -> new Pair(first, second);
                    case 1 -> new SimpleKey(first, second);
                    case 2 -> new ArrayList<>(Arrays.asList(first, second));
                    case 3 -> new HashSet<>(Arrays.asList(first, second));
                    case 4 -> new HashMap<>(Collections.singletonMap(first, second));
                    case 5 -> Optional.ofNullable(first);
                    case 6 -> Collections.synchronizedList(Arrays.asList(first, second));
                    case 7 -> List.of(second, second);
                    default -> Map.of(second, second);
                });
    }

    @Property(seed = "1", tries = 300)
    void aCopyIsEqualAndAWriteWithItReachesTheOriginal(@ForAll("nested") Object value) {
        Object copy = Trips.copy(value);
        assertThat(copy).isEqualTo(value);
        if (!Trips.clears(copy)) {
            assertThat(Trips.keyOf(copy)).isEqualTo(Trips.keyOf(value));
        }
    }

    @Provide
    Arbitrary<List<Object>> many() {
        return nested().list().ofSize(100);
    }

    @Property(seed = "2", tries = 30, shrinking = ShrinkingMode.OFF)
    void onlyEqualKeysShareAnEntry(@ForAll("many") List<Object> keys) {
        Map<Key, Object> owners = new HashMap<>();
        for (Object given : keys) {
            Key key = Trips.keyOf(given);
            assertThat(key.text()).hasSizeLessThanOrEqualTo(1024);
            assertThat(StandardCharsets.UTF_8.newEncoder().canEncode(key.text()))
                    .isTrue();
            assertThat(owners.computeIfAbsent(key, first -> given)).isEqualTo(given);
        }
    }
}
