package corral.cache.codec;

import static corral.cache.codec.Trips.HERE;
import static corral.cache.codec.Trips.THERE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.sun.management.ThreadMXBean;
import corral.cache.Codec;
import java.io.File;
import java.io.Serializable;
import java.lang.management.ManagementFactory;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.net.URI;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.time.Month;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.Vector;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.springframework.core.ParameterizedTypeReference;

/** A9: bytes from Redis make no class outside the allow-list, and cannot claim more than they hold. */
@SuppressWarnings("JdkObsolete")
@Timeout(value = 30, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class UntrustedBytesTest {

    private static final AtomicBoolean INITIALISED = new AtomicBoolean();

    enum Listed {
        A
    }

    enum Banned {
        A;

        static {
            INITIALISED.set(true);
        }
    }

    sealed interface Shape permits Circle {}

    record Circle(int radius) implements Shape {}

    record Drawing(Map<String, ? extends Shape[]> shapes) {}

    record Stranger(int number) implements Serializable {}

    static final class Named {
        String name;
    }

    private static ObjectCodecs codecs(String... packages) {
        return new ObjectCodecs(UntrustedBytesTest.class.getClassLoader(), List.of(packages));
    }

    @Test
    void aClassOutsideTheAllowListIsNotEvenInitialised() {
        ObjectCodecs codecs = codecs();
        codecs.allow(Listed.class);
        for (Object value : List.of(
                Listed.A, Listed.class, new Listed[0], new Vector<>(List.of(Listed.A)), new EnumMap<>(Listed.class))) {
            byte[] bytes = new String(HERE.encode(value), StandardCharsets.ISO_8859_1)
                    .replace("Listed", "Banned")
                    .getBytes(StandardCharsets.ISO_8859_1);
            assertThatThrownBy(() -> codecs.forType(Object.class).decode(bytes))
                    .hasMessageContaining("not on the allow-list");
        }
        assertThat(INITIALISED).isFalse();
    }

    @Test
    void aDeclaredTypeAllowsWhatItReachesAndNoMore() {
        ObjectCodecs codecs = codecs();
        Codec<Object> codec = codecs.forType(Object.class);
        Drawing drawing = new Drawing(Map.of("a", new Shape[] {new Circle(1)}));
        byte[] bytes = HERE.encode(drawing);
        assertThatThrownBy(() -> codec.decode(bytes)).hasMessageContaining("allow-list");

        codecs.allow(new ParameterizedTypeReference<Optional<List<Drawing>>>() {}.getType());

        assertThat(codec.decode(bytes)).usingRecursiveComparison().isEqualTo(drawing);
        assertThatThrownBy(() -> codec.decode(HERE.encode(new Stranger(1)))).hasMessageContaining("allow-list");
    }

    @Test
    void aClassMayBeReadOnceThisInstanceHasBeenGivenOne() {
        for (Object value : List.of(new Stranger(1), new Vector<>(List.of(new File("a"))), new Stranger[0])) {
            Codec<Object> codec = codecs().forType(Object.class);
            byte[] bytes = HERE.encode(value);
            assertThatThrownBy(() -> codec.decode(bytes)).hasMessageContaining("allow-list");

            codec.encode(value);

            assertThat(codec.decode(bytes)).isEqualTo(value);
        }
    }

    @Test
    void aFieldIsNotGivenAnObjectOfAnotherType() {
        Named named = new Named();
        byte[] good = HERE.encode(named);
        byte[] number = HERE.encode(1L);
        // The field's null is the last byte, and a header of eight bytes comes before the number.
        byte[] bad = ByteBuffer.allocate(good.length + number.length - 9)
                .put(good, 0, good.length - 1)
                .put(number, 8, number.length - 8)
                .array();

        assertThatThrownBy(() -> THERE.decode(bad)).rootCause().hasMessageContaining("to java.lang.Long");
    }

    @Test
    void aPackageIsMatchedWholeHoweverItIsTyped() {
        byte[] bytes = HERE.encode(new Stranger(1));
        for (String typed : List.of("corral", " corral.cache. ", "corral.cache.*", "corral.**")) {
            assertThat(codecs(typed).forType(Object.class).decode(bytes)).isEqualTo(new Stranger(1));
        }
        for (String typed : List.of("corral.cach", "", "*")) {
            assertThatThrownBy(() -> codecs(typed).forType(Object.class).decode(bytes))
                    .hasMessageContaining("allow-list");
        }
    }

    @Test
    void aHugeNumberAnywhereInAnEntryTakesLittleMemory() {
        byte[] good = HERE.encode(List.of(
                "a",
                "€",
                new byte[1],
                new long[1],
                new char[1],
                new boolean[1],
                new double[1],
                new String[1],
                BigInteger.TEN.pow(30),
                new BigDecimal("1e-30").add(BigDecimal.ONE),
                URI.create("a:é"),
                new ArrayList<>(List.of(1)),
                new ArrayDeque<>(List.of(1)),
                new HashMap<>(Map.of(1, 2)),
                Set.of(1),
                EnumSet.of(Month.MAY),
                new Vector<>(List.of(new long[1], new HashMap<>(Map.of(1, 2)), List.of(1)))));
        THERE.decode(good);
        ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
        // About 250 million, as Kryo writes it and as Java serialization does.
        for (byte[] huge : List.of(new byte[] {-1, -1, -1, 0x7f}, new byte[] {0x0f, 0, 0, 0})) {
            for (int at = 0; at + huge.length <= good.length; at++) {
                byte[] bad = good.clone();
                System.arraycopy(huge, 0, bad, at, huge.length);
                long before = threads.getCurrentThreadAllocatedBytes();
                try {
                    THERE.decode(bad);
                } catch (IllegalArgumentException miss) {
                    // Either is fine: the number may have landed on a value.
                }
                assertThat(threads.getCurrentThreadAllocatedBytes() - before)
                        .as("at %d", at)
                        .isLessThan(10_000_000);
            }
        }
    }

    @Test
    void aTruncatedEntryIsAMiss() {
        byte[] good = HERE.encode(List.of("text", new Stranger(1), new Vector<>(List.of(1))));
        for (int length = 0; length < good.length; length++) {
            byte[] bad = Arrays.copyOf(good, length);
            assertThatThrownBy(() -> THERE.decode(bad)).isInstanceOf(IllegalArgumentException.class);
            assertThat(bad).as("the bytes, which other threads read too").isEqualTo(Arrays.copyOf(good, length));
        }
    }

    @Test
    void endlessNestingIsAMiss() {
        byte[] two = HERE.encode(Optional.of(Optional.empty()));
        // An Optional in an Optional is its class's number, "not seen before" and "one part". Null comes last.
        byte[] bad = Arrays.copyOf(two, two.length + 300_000);
        for (int i = two.length - 1; i < bad.length - 1; i++) {
            bad[i] = bad[i - 3];
        }
        assertThatThrownBy(() -> THERE.decode(bad)).hasMessageContaining("nested more than");
    }

    @Test
    void setsThatWouldTakeForEverToHashAreRefused() {
        Set<Object> root = new HashSet<>();
        Set<Object> left = root;
        Set<Object> right = new HashSet<>();
        for (int i = 0; i < 100; i++) {
            Set<Object> nextLeft = new HashSet<>(Set.of("a"));
            Set<Object> nextRight = new HashSet<>();
            Collections.addAll(left, nextLeft, nextRight);
            Collections.addAll(right, nextLeft, nextRight);
            left = nextLeft;
            right = nextRight;
        }
        // Encoding ends by reading the bytes back, as another instance would.
        assertThatThrownBy(() -> HERE.encode(root)).hasMessageContaining("hashing them would not end");
        assertThatThrownBy(() -> HERE.encode(new Vector<>(List.of(root))))
                .hasMessageContaining("hashing them would not end");
    }
}
