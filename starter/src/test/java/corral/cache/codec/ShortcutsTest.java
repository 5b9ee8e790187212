package corral.cache.codec;

import static corral.cache.codec.Trips.HERE;
import static corral.cache.codec.Trips.KEYS;
import static org.assertj.core.api.Assertions.assertThat;

import corral.cache.internal.Alias;
import corral.cache.internal.Key;
import java.math.BigDecimal;
import java.net.URI;
import java.time.LocalDate;
import java.time.Month;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.cache.interceptor.SimpleKey;
import org.springframework.context.i18n.LocaleContextHolder;
import org.springframework.data.domain.PageImpl;
import org.springframework.data.domain.PageRequest;
import org.springframework.data.domain.Sort;

/** A key's snapshot and a value's shallow copy must give what spelling the key out and decoding the value would. */
class ShortcutsTest {

    private static String tenant = "";

    record Pair(Object left, Object right) {}

    record OtherPair(Object left, Object right) {}

    /** It prints a field that its equals ignores. */
    static final class Bean {
        Object id;
        Object label;

        Bean(Object id, Object label) {
            this.id = id;
            this.label = label;
        }

        @Override
        public boolean equals(Object other) {
            return other instanceof Bean that && Objects.equals(id, that.id);
        }

        @Override
        public int hashCode() {
            return Objects.hashCode(id);
        }

        @Override
        public String toString() {
            return id + " " + label;
        }
    }

    record OfTenant(Object id) {
        @Override
        public String toString() {
            return tenant + id;
        }
    }

    enum Localized {
        YES {
            @Override
            public String toString() {
                return LocaleContextHolder.getLocale().getLanguage();
            }
        }
    }

    private static final List<Object> LEAVES = Arrays.asList(
            null,
            1,
            1L,
            "1",
            2,
            0.0,
            -0.0,
            Month.MAY,
            "MAY",
            new BigDecimal("1.0"),
            new BigDecimal("1.00"),
            LocalDate.of(2026, 1, 2),
            URI.create("s://a"),
            URI.create("s://A"),
            Localized.YES,
            List.of());

    @AfterEach
    void forgetLocale() {
        LocaleContextHolder.resetLocaleContext();
    }

    @Test
    void keysWithEqualSnapshotsHaveTheSameName() {
        Random random = new Random(21);
        Map<Alias, Key> names = new HashMap<>();
        int repeats = 0;
        for (int i = 0; i < 20_000; i++) {
            Object key = Objects.requireNonNullElse(key(random, 2), "null");
            String prefix = random.nextBoolean() ? "" : "acme:";
            tenant = random.nextBoolean() ? "acme" : "zeta";
            LocaleContextHolder.setLocale(random.nextBoolean() ? Locale.US : Locale.GERMANY);
            Alias alias = KEYS.aliasOf(prefix, key);
            if (alias != null) {
                Key name = KEYS.of(prefix, key).key();
                repeats += names.containsKey(alias) ? 1 : 0;
                assertThat(names.computeIfAbsent(alias, first -> name))
                        .as("%s", key)
                        .isEqualTo(name);
            }
        }
        assertThat(repeats).isGreaterThan(3000);
    }

    @Test
    void ordinaryKeysHaveASnapshotThatLaterChangesLeaveAlone() {
        assertThat(List.of(7L, Month.MAY, LocalDate.EPOCH, new SimpleKey("eu", PageRequest.of(1, 2, Sort.by("a")))))
                .allMatch(key -> KEYS.aliasOf("", key) != null);
        Bean bean = new Bean(1, "a");
        Alias before = KEYS.aliasOf("", bean);

        bean.label = "b";

        assertThat(before).isEqualTo(KEYS.aliasOf("", new Bean(1, "a"))).isNotEqualTo(KEYS.aliasOf("", bean));
    }

    @Test
    void aKeyThatHoldsItselfHasNoSnapshot() {
        Bean bean = new Bean(1, null);
        bean.label = bean;

        assertThat(KEYS.aliasOf("", bean)).isNull();
    }

    static Stream<Object> copiedWithoutDecoding() {
        Map<Object, Object> byAccess = new LinkedHashMap<>(4, 0.75f, true);
        List.of(3, 1, 2).forEach(key -> byAccess.put(key, new Pair(key, "a")));
        return Stream.of(
                        new ArrayList<>(Arrays.asList(new Pair(1, "a"), null)),
                        grown(new HashSet<>(), (set, key) -> set.add(key)),
                        new LinkedHashSet<>(List.of(2, 1)),
                        grown(new HashMap<>(), (map, key) -> map.put(key, "a")),
                        grown(new HashMap<>(), (map, key) -> map.put(key, new ArrayList<>())),
                        byAccess,
                        new long[] {1, 2},
                        Collections.unmodifiableList(new ArrayList<>(List.of(new ArrayList<>(List.of(1))))),
                        new HashMap<>(Map.of(1, new ArrayList<>(List.of("a")), 2, new HashSet<>(Set.of(3)))),
                        new PageImpl<>(
                                List.of(new Pair(1, new ArrayList<>(List.of(2)))),
                                PageRequest.of(2, 1, Sort.by("a")),
                                9),
                        new Pair(new String[] {"a"}, new Pair(new ArrayList<>(List.of(1)), null)))
                .map(value -> value);
    }

    @ParameterizedTest
    @MethodSource
    void copiedWithoutDecoding(Object value) {
        byte[] bytes = HERE.encode(value);
        Object held = HERE.decode(bytes);

        spoil(HERE.copierOf(held).apply(held));

        Object copy = HERE.copierOf(held).apply(held);
        assertThat(copy).hasSameClassAs(value);
        assertThat(HERE.encode(copy)).isEqualTo(bytes);
    }

    @Test
    void aValueWhoseCopiesCouldShareAMutablePartIsDecoded() {
        List<Object> twice = new ArrayList<>();
        assertThat(List.of(
                        new Bean(1, "a"),
                        new ArrayList<>(List.of(new Bean(1, "a"))),
                        new Object[] {new Bean(1, "a")},
                        new HashMap<>(Map.of(1, new Bean(1, "a"))),
                        new Pair(new Bean(1, "a"), 1),
                        new HashMap<>(Map.of(new ArrayList<>(), new ArrayList<>())),
                        new PageImpl<>(List.of(new Bean(1, "a"))),
                        new Pair(twice, Collections.unmodifiableList(twice)),
                        new Pair(twice, twice)))
                .allMatch(value -> HERE.copierOf(value) == null);
    }

    @Test
    void aRecordWhoseConstructorAddsToItsListIsDecoded() {
        record Trail(List<String> steps) {
            Trail {
                steps = new ArrayList<>(steps);
                steps.add("end");
            }
        }

        assertThat(HERE.copierOf(new Trail(List.of("start")))).isNull();
    }

    @Test
    void aPartThatManyOthersShareIsWeighedOnce() {
        Pair shared = new Pair("x".repeat(50_000), 1);
        Object page = new PageImpl<>(
                Stream.generate(() -> new Pair(shared, 1)).limit(500).toList());

        assertThat(HERE.weigh(page, new byte[0])).isBetween(60_000L, 75_000L);
    }

    /** In a table that is smaller than the usual one, these keys have another order. */
    private static <T> T grown(T container, BiConsumer<T, Object> add) {
        List.of(1, 5, 8).forEach(key -> add.accept(container, key));
        return container;
    }

    /** Changes all that a caller could. */
    private static void spoil(Object value) {
        if (value instanceof PageImpl<?> page) {
            spoil(page.getSort());
        }
        if (value instanceof Pair pair) {
            Stream.of(pair.left, pair.right).forEach(ShortcutsTest::spoil);
        } else if (value instanceof Iterable<?> elements) {
            elements.forEach(ShortcutsTest::spoil);
            for (var each = elements.iterator();
                    each.hasNext() && !value.getClass().getName().contains("Unmodifiable");
                    each.remove()) {
                each.next();
            }
        } else if (value instanceof Map<?, ?> map) {
            map.values().forEach(ShortcutsTest::spoil);
            map.clear();
        } else if (value instanceof Object[] array) {
            Arrays.fill(array, null);
        } else if (value instanceof long[] array) {
            Arrays.fill(array, 0);
        }
    }

    private static Object key(Random random, int depth) {
        return switch (depth == 0 ? -1 : random.nextInt(14)) {
            case 0 -> new Pair(key(random, depth - 1), key(random, 0));
            case 1 -> new OtherPair(key(random, depth - 1), key(random, 0));
            case 2 -> new Bean(key(random, 0), key(random, depth - 1));
            case 3 -> new OfTenant(key(random, 0));
            case 4 -> new SimpleKey(key(random, depth - 1), key(random, 0));
            case 5 ->
                Arrays.asList(key(random, depth - 1), key(random, 0)).stream().toList();
            case 6 -> new ArrayList<>(Arrays.asList(key(random, depth - 1)));
            case 7 -> Optional.ofNullable(key(random, depth - 1));
            default -> LEAVES.get(random.nextInt(LEAVES.size()));
        };
    }
}
