package corral.cache.spring.annotation;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.UUID;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.cache.Cache;
import org.springframework.transaction.support.TransactionTemplate;

/** S2 and S3: a transaction that reads or changes a great deal. */
class TransactionSizeTest {

    private final Fleet fleet = Fleet.Kind.CORRAL.fleet();
    private final String id = fleet.item();

    @ParameterizedTest
    @ValueSource(strings = {"loads", "read-only loads", "puts"})
    void fiftyMegabytesOfValuesLeaveTheHeapFlat(String work) {
        Cache small = fleet.a.cache("small");
        TransactionTemplate transaction =
                work.startsWith("read") ? fleet.a.readOnlyTransaction() : fleet.a.transaction();
        long before = liveHeap();

        transaction.executeWithoutResult(status -> {
            for (int i = 0; i < 200; i++) {
                if (work.equals("puts")) {
                    small.put(id + " " + i, new byte[250_000]);
                } else {
                    small.get(id + " " + i, () -> new byte[250_000]);
                }
            }
            assertThat(liveHeap() - before).isLessThan(20_000_000);
        });

        assertThat(small.get(id + " 0")).as("what fitted is kept").isNotNull();
    }

    @Test
    void aPutThatDoesNotFitStillEvicts() {
        Cache small = fleet.a.cache("small");
        small.put(id, "old");

        fleet.a.transaction().executeWithoutResult(status -> {
            small.put(id + " large", new byte[5_000_000]);
            small.put(id, "new");
        });

        assertThat(small.get(id)).isNull();
    }

    @Test
    void aTransactionsPutsDoNotVoidEachOther() {
        Cache bulk = fleet.a.cache("bulk");
        List<String> keys = IntStream.range(0, 1000)
                .mapToObj(i -> UUID.nameUUIDFromBytes((id + i).getBytes(UTF_8)).toString())
                .toList();

        fleet.a.transaction().executeWithoutResult(status -> keys.forEach(key -> bulk.put(key, "value")));

        assertThat(keys).allMatch(key -> bulk.get(key) != null);
    }

    @Test
    void aBulkChangeInOneCacheTouchesNoOther() {
        Cache bulk = fleet.a.cache("bulk");
        Cache things = fleet.a.cache("things");
        bulk.put("key 9999", "old");
        things.put(id, "old");
        things.put(id + " bystander", "kept");

        fleet.a.transaction().executeWithoutResult(status -> {
            IntStream.range(0, 10_000).forEach(i -> bulk.evict("key " + i));
            things.evict(id);
        });

        assertThat(bulk.get("key 9999")).isNull();
        assertThat(things.get(id)).isNull();
        assertThat(things.get(id + " bystander", String.class)).isEqualTo("kept");
    }

    private static long liveHeap() {
        System.gc();
        return Runtime.getRuntime().totalMemory() - Runtime.getRuntime().freeMemory();
    }
}
