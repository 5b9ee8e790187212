package corral.cache.codec;

import static corral.cache.codec.Trips.clears;
import static corral.cache.codec.Trips.keyOf;
import static java.nio.charset.StandardCharsets.UTF_16;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import corral.cache.internal.Key;
import java.io.File;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.net.URI;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.sql.Timestamp;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.Month;
import java.util.AbstractList;
import java.util.ArrayList;
import java.util.Date;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.UUID;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.springframework.cache.interceptor.SimpleKey;
import org.springframework.context.i18n.LocaleContextHolder;
import org.springframework.core.style.ToStringCreator;
import org.springframework.data.domain.PageRequest;
import org.springframework.data.domain.Pageable;
import org.springframework.data.domain.Sort;

/** Unequal keys never share an entry, and a write reaches every equal key. */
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

    /** Like a class with Lombok's {@code @Data}. */
    static class Filter {
        private final String text;
        private final int page;

        Filter(String text, int page) {
            this.text = text;
            this.page = page;
        }

        String getText() {
            return text;
        }

        boolean canEqual(Object other) {
            return other instanceof Filter;
        }

        @Override
        public boolean equals(Object other) {
            return other instanceof Filter that
                    && that.canEqual(this)
                    && page == that.page
                    && Objects.equals(getText(), that.getText());
        }

        @Override
        public int hashCode() {
            return page;
        }

        @Override
        public String toString() {
            return "Filter(text=" + getText() + ", page=" + page + ")";
        }
    }

    /** It has no toString, and its hash differs from one JVM to the next. */
    static final class Slot {
        final Month month;
        final Object note = new Object();

        Slot(Month month) {
            this.month = month;
        }

        @Override
        public boolean equals(Object other) {
            return other instanceof Slot that && month == that.month;
        }

        @Override
        public int hashCode() {
            return Objects.hashCode(month);
        }
    }

    /** Its toString shows its identity hash. */
    static final class Styled {
        final long id;
        int hash;

        Styled(long id) {
            this.id = id;
        }

        @Override
        public boolean equals(Object other) {
            return other instanceof Styled that && id == that.id;
        }

        @Override
        public int hashCode() {
            hash = Long.hashCode(id);
            return hash;
        }

        @Override
        public String toString() {
            return new ToStringCreator(this).append("id", id).toString();
        }
    }

    record Moment(long millis) {
        @Override
        public boolean equals(Object other) {
            return other instanceof Moment that && millis / 1000 == that.millis / 1000;
        }

        @Override
        public int hashCode() {
            return 1;
        }
    }

    record Tag(String name) {
        @Override
        public boolean equals(Object other) {
            return other instanceof Tag that && String.CASE_INSENSITIVE_ORDER.compare(name, that.name) == 0;
        }

        @Override
        public int hashCode() {
            return 1;
        }
    }

    static class Animal {
        final long id = 1;

        @Override
        public boolean equals(Object other) {
            return other instanceof Animal that && id == that.id;
        }

        @Override
        public int hashCode() {
            return 1;
        }

        @Override
        public String toString() {
            return getClass().getSimpleName() + id;
        }
    }

    static final class Query {
        final Object page;

        Query(Object page) {
            this.page = page;
        }

        @Override
        public String toString() {
            return "a query";
        }
    }

    /** Its equals cannot be followed, and its toString shows the filter's hash. */
    record Filtered(Object filter) {
        @Override
        public boolean equals(Object other) {
            return isSame(this, other);
        }

        @Override
        public int hashCode() {
            return 1;
        }
    }

    static boolean isSame(Filtered one, Object other) {
        return other instanceof Filtered that && one.filter() == that.filter();
    }

    record Holder(ById held) {
        @Override
        public String toString() {
            return held.label();
        }
    }

    @Test
    void aKeyWithoutEqualsIsKnownByWhatItPrints() {
        assertThat(keyOf(new Search("a, b", "c")))
                .isEqualTo(keyOf(new Search("a, b", "c")))
                .isNotEqualTo(keyOf(new Search("a", "b, c")));
        assertThat(keyOf(new Secret())).isEqualTo(keyOf(new Secret()));
        assertThat(clears(new Secret())).isFalse();
        List<Object> lazy = new AbstractList<>() {
            @Override
            public Object get(int index) {
                throw new AssertionError("It was loaded");
            }

            @Override
            public int size() {
                throw new AssertionError("It was loaded");
            }
        };
        assertThat(keyOf(new Query(lazy))).isEqualTo(keyOf(new Query(lazy)));
    }

    @Test
    void aKeysTextIsSpringsAndItsVariantIsShortForAnId() {
        assertThat(keyOf("eu west, {1} 😀")).isEqualTo(new Key("eu west, {1} 😀", ""));
        assertThat(keyOf(42L)).isEqualTo(new Key("42", "Long"));
        assertThat(keyOf(Month.MAY).text()).isEqualTo("MAY");
        assertThat(keyOf(new SimpleKey("eu", 42L)).text()).isEqualTo("SimpleKey [eu, 42]");
        assertThat(keyOf("a".repeat(1025)).text()).matches("a{200}sha256:[0-9a-f]{64}");
    }

    @Test
    void aKeyWithNoToStringIsNamedWithoutItsHash() {
        Slot slot = new Slot(Month.MAY);
        for (Object key : List.of(slot, new SimpleKey(slot, 1), new Pair(slot, new int[] {1}))) {
            assertThat(keyOf(key).toString()).contains("MAY").doesNotContain(Integer.toHexString(slot.hashCode()));
        }
    }

    @Test
    void whatStandsBesideAPartWithNoToStringIsStillPrintedAsSpringPrintsIt() {
        Slot slot = new Slot(Month.MAY);
        assertThat(keyOf(new SimpleKey(1L, slot)).text())
                .isEqualTo(keyOf(new SimpleKey(1, slot)).text());
    }

    @Test
    @Timeout(value = 20, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
    void aLongTextBesideAHashTakesNoQuadraticTime() {
        assertThat(keyOf(new Pair("a".repeat(1_000_000), new byte[1])).text()).matches(".{200}sha256:.{64}");
    }

    @Test
    void aDateHasOneTextInEveryLocaleAndAnEntryForEach() {
        List<Key> keys = new ArrayList<>();
        for (Locale locale : List.of(Locale.GERMANY, Locale.JAPAN)) {
            LocaleContextHolder.setLocale(locale);
            try {
                keys.add(keyOf(LocalDate.of(2026, 1, 2)));
                assertThat(LocaleContextHolder.getLocale()).isEqualTo(locale);
            } finally {
                LocaleContextHolder.resetLocaleContext();
            }
        }
        assertThat(keys).doesNotHaveDuplicates().extracting(Key::text).containsOnly("1/2/26");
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
                new Filter(null, 0),
                new Filter("null", 0),
                new Slot(Month.MAY),
                new Slot(Month.JUNE),
                new SimpleKey(new Object(), 1),
                new SimpleKey(new Object(), 1),
                new SimpleKey(ByteBuffer.wrap(new byte[] {1}), 1),
                new SimpleKey(ByteBuffer.wrap(new byte[] {2}), 1),
                new Date(1),
                new Query(1),
                new Query(2),
                new Query(List.of(1)),
                new Query(PageRequest.of(0, 1)),
                new Query(PageRequest.of(1, 1)),
                new Filtered(new Object()),
                new Filtered(new Object()),
                new Styled(1),
                new Styled(2),
                Pattern.compile("a"),
                Pattern.compile("a", Pattern.DOTALL),
                LocalDateTime.of(2026, 1, 1, 0, 0, 1),
                LocalDateTime.of(2026, 1, 1, 0, 0, 2),
                new File("a"),
                Path.of("a"),
                UTF_8,
                UTF_16,
                URI.create("s://h/a"),
                URI.create("s://h/A"));
        assertThat(keys.stream().map(Trips::keyOf)).doesNotHaveDuplicates();
    }

    @Test
    void aWriteWithAnOrdinaryKeyReachesEqualKeysAndClearsNothing() {
        Object service = new Object();
        assertAgree(new SimpleKey(new String[] {"a"}, 1), new SimpleKey(new Object[] {"a"}, 1));
        assertAgree(new SimpleKey(service, 1), new SimpleKey(service, 1));
        assertAgree(new ArrayList<>(List.of(1, 2)), List.of(1, 2));
        assertAgree(new TreeSet<>(Set.of(1)), Set.of(1));
        assertAgree(new Filter(null, 0), new Filter(null, 0));
        assertAgree(new Pair(new Filter("a", 1), Month.MAY), new Pair(new Filter("a", 1), Month.MAY));
        assertAgree(new ById(1, "a"), new ById(1, null));
        assertAgree(new Slot(Month.MAY), new Slot(Month.MAY));
        assertAgree(new Styled(0), new Styled(0));
        assertAgree(new SimpleKey(1, new Slot(null)), new SimpleKey(1, new Slot(null)));
        assertAgree(PageRequest.of(1, 2, Sort.by("a")), PageRequest.of(1, 2, Sort.by(List.of(Sort.Order.asc("a")))));
        assertAgree(Pageable.unpaged(), Pageable.unpaged(Sort.unsorted()));
        assertAgree(new File("a"), new File("a"));
        assertAgree(Path.of("a", "b"), Path.of("a/b"));
    }

    @Test
    void aWriteClearsIfAnEqualKeyMayPrintDifferently() {
        List<Object> keys = List.of(
                Set.of(1, 2),
                new TreeMap<>(Map.of(1, 2, 3, 4)),
                new SimpleKey("a", Set.of(1, 2)),
                new Date(5),
                URI.create("s://host/%AA"),
                new Customer("ann", "1"),
                new PagedCustomer(0),
                new Moment(1),
                new Tag("a"),
                new Animal(),
                new Holder(new ById(1, "a")));

        assertThat(keys).allMatch(Trips::clears);
    }

    @Test
    void equalKeysThatPrintDifferentlyHaveAnEntryEach() {
        assertThat(keyOf(new PagedCustomer(1)))
                .isEqualTo(keyOf(new PagedCustomer(1)))
                .isNotEqualTo(keyOf(new PagedCustomer(2)));
        Slot slot = new Slot(Month.MAY);
        assertThat(keyOf(new SimpleKey(slot, new PagedCustomer(1))))
                .isNotEqualTo(keyOf(new SimpleKey(slot, new PagedCustomer(2))));
        assertThat(keyOf(new Customer("ann", "1"))).isEqualTo(keyOf(new Customer("ann", "1")));
    }

    @Test
    void aKeyThatCannotBeOneIsNamedWithoutItsContents() {
        Supplier<String> lambda = () -> "";
        List<Object> cycle = new ArrayList<>(List.of("hunter2"));
        cycle.add(new Pair(cycle, cycle));
        Object doubling = "hunter2";
        for (int i = 0; i < 60; i++) {
            doubling = List.of(doubling, doubling);
        }
        for (Object key : List.of(new Object(), lambda, cycle, doubling)) {
            assertThatThrownBy(() -> keyOf(key))
                    .hasMessageContaining(key.getClass().getName() + " cannot be a key")
                    .hasMessageNotContaining("hunter2");
        }
    }

    private static void assertAgree(Object one, Object other) {
        assertThat(one).isEqualTo(other);
        assertThat(keyOf(one)).isEqualTo(keyOf(other));
        assertThat(clears(one)).as("%s clears", one).isFalse();
    }
}
