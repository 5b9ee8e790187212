package corral.cache.codec;

import static java.nio.charset.StandardCharsets.UTF_16;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.File;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.net.URI;
import java.nio.file.Path;
import java.sql.Timestamp;
import java.time.Instant;
import java.time.LocalDate;
import java.time.Month;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Date;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.UUID;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.springframework.cache.interceptor.SimpleKey;
import org.springframework.data.domain.PageRequest;
import org.springframework.data.domain.Pageable;
import org.springframework.data.domain.Sort;

/** A10: unequal keys never share a text, and equal ones always do. */
@SuppressWarnings("JavaUtilDate")
class KeysTest {

    record Pair(Object left, Object right) {}

    record ById(long id, String label) {
        @Override
        public boolean equals(Object other) {
            return other instanceof ById that && id == that.id;
        }

        @Override
        public int hashCode() {
            return Long.hashCode(id);
        }

        @Override
        public String toString() {
            return "#" + id;
        }
    }

    static class Customer {
        final String email;
        final BigDecimal limit;
        Object ignored = new Object();

        Customer(String email, String limit) {
            this.email = email;
            this.limit = new BigDecimal(limit);
        }

        @Override
        public boolean equals(Object other) {
            return other instanceof Customer that
                    && email.strip().equalsIgnoreCase(that.email.strip())
                    && limit.compareTo(that.limit) == 0;
        }

        @Override
        public int hashCode() {
            return 1;
        }
    }

    static final class PagedCustomer extends Customer {
        final int page;

        PagedCustomer(int page) {
            super("ann", "1");
            this.page = page;
        }

        @Override
        public String toString() {
            return email + " page " + page;
        }
    }

    static final class Secret {
        final int notPrinted = Integer.parseInt("1");

        @Override
        public String toString() {
            return "hunter2";
        }
    }

    /** It has no equals, like a class with only Lombok's {@code @ToString}. */
    static class Search {
        final String text;
        final String tag;

        Search(String text, String tag) {
            this.text = text;
            this.tag = tag;
        }

        @Override
        public String toString() {
            return text + ", " + tag;
        }
    }

    @Test
    void aKeyWithoutEqualsIsKnownByItsFieldsIfItPrintsThemAll() {
        assertThat(Keys.encode(new Search("a, b", "c")))
                .isEqualTo(Keys.encode(new Search("a, b", "c")))
                .isNotEqualTo(Keys.encode(new Search("a", "b, c")));
        assertThat(Keys.encode(new Search("a", null))).isEqualTo(Keys.encode(new Search("a", null)));

        Search printsItsIdentity = new Search("a", "b") {
            @Override
            public String toString() {
                return super.toString() + System.identityHashCode(this);
            }
        };
        assertThatThrownBy(() -> Keys.encode(printsItsIdentity)).isInstanceOf(UnstableKeyException.class);
    }

    @Test
    void filesAndCharsetsAreKnownByTheirNames() {
        assertAgree(new File("a"), new File("a"));
        assertAgree(Path.of("a", "b"), Path.of("a/b"));
        assertThat(Stream.of("a", new File("a"), new File("b"), Path.of("a"), UTF_8, UTF_16)
                        .map(Keys::encode))
                .doesNotHaveDuplicates();
    }

    @Test
    void commonKeysAreReadable() {
        String ordinary = "eu west, {1} 😀";
        assertThat(Keys.encode(ordinary)).isSameAs(ordinary);
        assertThat(Keys.encode(42)).isEqualTo("@42");
        assertThat(Keys.encode(42L)).isEqualTo("@42L");
        assertThat(Keys.encode("@42")).isEqualTo("@\"@42\"");
        assertThat(Keys.encode(SimpleKey.EMPTY)).isEqualTo("@()");
        assertThat(Keys.encode(new SimpleKey("eu", 42L, null, Month.MAY, Set.of(2, 1))))
                .isEqualTo("@(\"eu\",42L,null,java.time.Month.MAY,{1,2})");
        assertThat(Keys.encode(LocalDate.of(2026, 1, 2))).isEqualTo("@LocalDate(\"2026-01-02\")");
        assertThat(Keys.encode("a".repeat(1025))).matches("@sha256:[0-9a-f]{64}");
    }

    @Test
    void unequalKeysDiffer() {
        List<Object> keys = List.of(
                1,
                1L,
                "1",
                (short) 1,
                (byte) 1,
                '1',
                1f,
                1d,
                0d,
                -0d,
                BigInteger.ONE,
                BigDecimal.ONE,
                new BigDecimal("1.0"),
                true,
                "true",
                "",
                " ",
                "null",
                "\ud800",
                "\ud801",
                "?",
                "\\ud800",
                "a".repeat(2000),
                "a".repeat(2001),
                new SimpleKey("a, b", "c"),
                new SimpleKey("a", "b, c"),
                new SimpleKey("a\",\"b"),
                new SimpleKey("a", "b"),
                new SimpleKey(1),
                List.of(1),
                Set.of(1),
                new int[] {1},
                new long[] {1},
                new byte[] {1},
                new Object[] {1},
                Optional.of(1),
                Optional.empty(),
                List.of(),
                Set.of(),
                Map.of(),
                Map.of(1, 2),
                Set.of(Map.entry(1, 2)),
                new Pair(1, null),
                new Pair(null, 1),
                new Date(0),
                new Timestamp(0),
                Instant.EPOCH,
                new UUID(0, 1),
                new UUID(0, 1).toString(),
                Pageable.unpaged(),
                PageRequest.of(0, 1),
                PageRequest.of(1, 1),
                PageRequest.of(0, 1, Sort.by("a")),
                Sort.by("a"),
                Sort.by("A"),
                Sort.by("a").descending(),
                Sort.by(Sort.Order.by("a").ignoreCase()),
                new ById(1, "a"),
                new ById(2, "a"),
                new Customer("a", "1"),
                new Customer("b", "1"),
                new Customer("a", "2"),
                URI.create("s://h/a"),
                URI.create("s://h/A"));
        assertThat(keys.stream().map(Keys::encode)).doesNotHaveDuplicates();
    }

    @Test
    void equalKeysAgree() {
        assertAgree(new TreeSet<>(Set.of(1, 2)).descendingSet(), new TreeSet<>(Set.of(1, 2)));
        assertAgree(new TreeMap<>(Map.of(1, 2, 3, 4)).descendingMap(), new TreeMap<>(Map.of(1, 2, 3, 4)));
        assertAgree(new SimpleKey(new String[] {"a"}, 1), new SimpleKey(new Object[] {"a"}, 1));
        assertAgree(new Date(5), new java.sql.Date(5));
        assertAgree(URI.create("S://Host/%aa"), URI.create("s://host/%AA"));
        assertAgree(PageRequest.of(1, 2, Sort.unsorted()), PageRequest.of(1, 2, Sort.by(List.of())));
    }

    @Test
    void whatEqualsIgnoresIsLeftOut() {
        assertAgree(new ById(1, "a"), new ById(1, null));
        assertAgree(new Customer(" Ann ", "1.0"), new Customer("ANN", "1.00"));
        assertAgree(new Customer("ann", "1"), new Customer("ann", "1") {});
    }

    @Test
    void equalKeysThatPrintDifferentlyAreAllRefused() {
        for (int page = 0; page < 3; page++) {
            PagedCustomer key = new PagedCustomer(page);
            assertThatThrownBy(() -> Keys.encode(key)).hasMessageContaining("shows 'page', which its equals ignores");
        }
    }

    @Test
    void aKeyWithNoStableFormIsNamedWithoutItsContents() {
        assertThatThrownBy(() -> Keys.encode(new SimpleKey("hunter2", new Secret())))
                .isInstanceOf(UnstableKeyException.class)
                .hasMessageContainingAll(Secret.class.getName(), "compared by identity")
                .hasMessageNotContaining("hunter2");
        Supplier<String> lambda = () -> "";
        List<Object> cycle = new ArrayList<>();
        cycle.add(new Pair(cycle, cycle));
        Object doubling = "a";
        for (int i = 0; i < 60; i++) {
            doubling = List.of(doubling, doubling);
        }
        for (Object key : List.of(new Object(), lambda, cycle, doubling, new ArrayDeque<>())) {
            assertThatThrownBy(() -> Keys.encode(key)).isInstanceOf(UnstableKeyException.class);
        }
    }

    private static void assertAgree(Object one, Object other) {
        assertThat(one).isEqualTo(other);
        assertThat(Keys.encode(one)).isEqualTo(Keys.encode(other));
    }
}
