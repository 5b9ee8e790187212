package corral.cache.spring.annotation;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import corral.cache.Codec;
import corral.cache.codec.ObjectCodecs;
import corral.stranger.Trap;
import jakarta.persistence.Entity;
import jakarta.persistence.Id;
import jakarta.persistence.Table;
import java.io.Serializable;
import java.math.BigDecimal;
import java.time.LocalDate;
import java.time.ZonedDateTime;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.hibernate.SessionFactory;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.cache.interceptor.SimpleKey;
import org.springframework.data.domain.PageImpl;
import org.springframework.data.domain.PageRequest;
import org.springframework.data.domain.Sort;
import org.springframework.data.redis.core.RedisCallback;
import org.springframework.util.SerializationUtils;

/** A7 to A10, from one instance to the other. The codec's own tests go through many more values and keys. */
@ExtendWith(OutputCaptureExtension.class)
class ValuesAndKeysTest {

    record Line(String name, BigDecimal price, LocalDate since) {}

    static final class Legacy implements Serializable {

        private static final long serialVersionUID = 1;
        private final List<String> tags = new ArrayList<>(List.of("old"));
    }

    @Entity
    @Table(name = "item")
    static class Item {

        @Id
        String id;

        int price;
    }

    private static final Line LINE = new Line("tea", new BigDecimal("1.50"), LocalDate.of(2026, 1, 2));

    private final Fleet fleet = Fleet.Kind.CORRAL.fleet();
    private final String id = fleet.item();
    private final Shop here = fleet.a.shop();
    private final Shop there = fleet.b.shop();

    static Stream<Object> values() {
        return Stream.of(
                LINE,
                Map.of(1L, List.of(LINE)),
                new PageImpl<>(List.of(LINE), PageRequest.of(1, 1, Sort.by("name")), 5),
                ZonedDateTime.parse("2026-03-29T01:30:00.000000001+01:00[Europe/Paris]"),
                new Legacy());
    }

    @ParameterizedTest
    @MethodSource("values")
    void theOtherInstanceGetsAnEqualValue(Object value) {
        here.thing(id, () -> value);

        assertThat(there.thing(id, () -> "loaded again"))
                .hasSameClassAs(value)
                .usingRecursiveComparison()
                .isEqualTo(value);
    }

    @Test
    void theOtherInstanceGetsAnEntity() {
        var hibernate = new org.hibernate.cfg.Configuration().addAnnotatedClass(Item.class);
        hibernate
                .getProperties()
                .put("jakarta.persistence.nonJtaDataSource", fleet.a.jdbc().getDataSource());
        try (SessionFactory sessions = hibernate.buildSessionFactory()) {
            sessions.inTransaction(session -> here.thing(id, () -> session.find(Item.class, id)));
        }

        assertThat(there.thing(id, () -> "loaded again"))
                .isInstanceOfSatisfying(
                        Item.class, item -> assertThat(item.price).isEqualTo(100));
    }

    @Test
    void aValueThatCannotMakeTheTripGoesToItsCallerAndTheLogSaysWhyOnce(CapturedOutput log) {
        Thread value = new Thread(() -> {});

        assertThat(here.thing(id, () -> value)).isSameAs(value);
        assertThat(here.thing(id, () -> value)).isSameAs(value);

        assertThat(there.thing(id, () -> "its own")).isEqualTo("its own");
        assertThat(log).containsOnlyOnce("java.lang.Thread cannot be cached");
    }

    @Test
    void aCallerWhoChangesItsValueChangesNobodyElses() {
        fleet.a.transaction().executeWithoutResult(status -> {
            ((Legacy) here.thing(id, Legacy::new)).tags.add("by the loader's caller, before the commit");
            ((Legacy) here.thing(id, Legacy::new)).tags.add("by a later call in the transaction");
        });
        for (Shop shop : List.of(here, there, here, there)) {
            Legacy got = (Legacy) shop.thing(id, () -> null);

            assertThat(got.tags).containsExactly("old");
            got.tags.add("on a hit");
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aStrangersClassInRedisIsNeverMade(boolean inCorralsFormat) {
        Codec<Object> lenient =
                new ObjectCodecs(getClass().getClassLoader(), List.of("corral.stranger")).forType(Object.class);
        byte[] trap = inCorralsFormat ? lenient.encode(new Trap(1)) : SerializationUtils.serialize(new Trap(1));
        here.thing(id, () -> "innocent");
        fleet.a.redis().execute((RedisCallback<Object>) redis -> {
            byte[] key = redis.keyCommands()
                    .keys(("corral:things*{" + id + "}:v*").getBytes(ISO_8859_1))
                    .iterator()
                    .next();
            String entry = new String(redis.stringCommands().get(key), ISO_8859_1);
            String value = new String(lenient.encode("innocent"), ISO_8859_1);
            assertThat(entry).endsWith(value);
            return redis.stringCommands()
                    .set(key, entry.replace(value, new String(trap, ISO_8859_1)).getBytes(ISO_8859_1));
        });
        int made = Trap.MADE.get();

        assertThat(there.thing(id, () -> "loaded again")).isEqualTo("loaded again");
        assertThat(Trap.MADE).hasValue(made);
    }

    @Test
    void unequalKeysNeverShareAnEntryAndEqualOnesAlwaysDo() {
        Supplier<List<Object>> keys = () -> List.of(
                77,
                77L,
                "77",
                "@77",
                "{x} y",
                "{x}  y",
                "",
                "x".repeat(5000) + 1,
                "x".repeat(5000) + 2,
                new SimpleKey("p,q", "r"),
                new SimpleKey("p", "q,r"),
                List.of("p", "q,r"),
                new Line("tea", BigDecimal.ONE, LocalDate.EPOCH));
        List<Integer> numbers = IntStream.range(0, keys.get().size()).boxed().toList();
        numbers.forEach(n -> here.thing(keys.get().get(n), () -> n));

        assertThat(keys.get().stream().map(key -> there.thing(key, () -> "a miss")))
                .containsExactlyElementsOf(numbers);
    }

    @Test
    @SuppressWarnings("UnnecessaryStringBuilder")
    void aPutAfterAMissInATransactionReachesTheKeysThatPrintAlike() {
        StringBuilder alike = new StringBuilder(id);
        here.thing(alike, () -> "old");

        fleet.a.transaction().executeWithoutResult(status -> {
            assertThat(fleet.a.cache("things").get(id)).isNull();
            fleet.a.cache("things").put(id, "new");
        });

        assertThat(here.thing(alike, () -> "loaded again")).isEqualTo("loaded again");
        assertThat(here.thing(id, () -> "a miss")).isEqualTo("new");
    }

    /** As after a deploy that changed what the method returns. */
    @Test
    void anEntryOfAnotherTypeThanTheMethodReturnsIsAMiss() {
        for (Object old : List.of("a string", List.of("a string"))) {
            String key = fleet.item();
            here.priceList(key);
            fleet.a.cache("things").put(key, old);
            fleet.a.cache("later").put(key, old);

            assertThat(here.priceList(key)).containsExactly(100);
            assertThat(there.priceList(key)).containsExactly(100);
            assertThat(there.mono(key).block()).isEqualTo(100);
            assertThat(fleet.queries.count(key)).isEqualTo(3);
        }
    }

    @Test
    void aKeyThatCannotBeOneIsNamedOnceAndNotShared(CapturedOutput log) {
        Legacy key = new Legacy();

        assertThat(here.thing(key, () -> 1)).isEqualTo(1);
        assertThat(here.thing(key, () -> 2)).isEqualTo(2);
        assertThat(log).containsOnlyOnce("ValuesAndKeysTest$Legacy cannot be a key");
        assertThat(there.thing(key, () -> 3)).isEqualTo(3);

        here.thing(id, () -> "may be what the key stands for");
        fleet.a.cache("things").evict(key);
        assertThat(here.thing(id, () -> "loaded again")).isEqualTo("loaded again");
    }
}
