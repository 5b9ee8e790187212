package corral.cache.spring.annotation;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import corral.cache.Codec;
import corral.cache.Corral;
import corral.cache.internal.Engine;
import corral.cache.spring.Caches;
import corral.cache.spring.annotation.ShopApplication.Fault;
import corral.support.Eventually;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;
import reactor.core.publisher.Mono;

/** E7: the host's own code throws in the middle of a call, and no flight, lease or permit is left behind. */
class HostCodeTest {

    private final Fleet fleet = Fleet.Kind.CORRAL.fleet();
    private final String id = fleet.item();
    private final Shop here = fleet.a.shop();
    private final ShopApplication.Faults faults = fleet.a.bean(ShopApplication.Faults.class);

    @AfterEach
    void mend() {
        faults.now = null;
    }

    @ParameterizedTest
    @EnumSource(mode = EnumSource.Mode.MATCH_ALL, names = "DECORAT.*")
    void everyKindOfCallWorksWithABrokenTaskDecorator(Fault fault) {
        faults.now = fault;

        List<CompletableFuture<Integer>> calls = List.of(
                Fleet.inBackground(() -> here.mono(id).block()),
                Fleet.inBackground(() -> fleet.a.transaction().execute(status -> here.price(id))));
        assertThat(Fleet.results(calls)).containsOnly(100);
        here.changeLater(id, 200).block(Duration.ofSeconds(30));

        assertThat(here.future(id).join()).isEqualTo(200);
        assertNothingIsHeld("later");
        assertNothingIsHeld("prices");
    }

    @ParameterizedTest
    @EnumSource(names = {"DECORATING", "DECORATED_BEFORE"})
    void whatAnAsyncMethodLoadsWithoutItsCallersContextIsNotKept(Fault fault) {
        faults.now = fault;
        assertThat(here.remote(id, Mono.just("for no tenant")).block()).isEqualTo("for no tenant");
        faults.now = null;

        assertThat(here.remote(id, Mono.just("for the tenant")).block()).isEqualTo("for the tenant");
    }

    /** A refresh without its caller's context could load another tenant's value, so there is none. */
    @ParameterizedTest
    @EnumSource(names = {"DECORATING", "DECORATED_BEFORE"})
    void aRefreshThatABrokenTaskDecoratorStopsHoldsUpNoLaterMiss(Fault fault) {
        here.report(id);
        fleet.advance(Duration.ofMinutes(9));
        faults.now = fault;

        assertThat(here.report(id).price()).isEqualTo(100);

        assertNothingIsHeld("reports");
        assertThat(fleet.queries.count(id)).isEqualTo(1);
        fleet.setPrice(id, 200);
        fleet.a.cache("reports").evict(id);
        assertThat(here.report(id).price()).isEqualTo(200);
    }

    @ParameterizedTest
    @EnumSource(mode = EnumSource.Mode.MATCH_ALL, names = "OBSERVATION.*")
    void anObservationHandlerThatThrowsLeavesNothingBehind(Fault fault) {
        faults.now = fault;

        assertThatThrownBy(() -> here.narrowPrice(id)).hasMessage(fault.name());
        assertThatThrownBy(() -> here.narrowMono(id, null).block()).hasMessage(fault.name());

        assertNothingIsHeld("narrow");
    }

    @Test
    void anUnlessThatThrowsLeavesNothingBehind() {
        assertThatThrownBy(() -> fleet.a.transaction().execute(status -> here.brokenUnless(id)))
                .hasMessageContaining("noSuchProperty");

        assertNothingIsHeld("narrow");
    }

    @ParameterizedTest
    @ValueSource(strings = {"encode", "decode", "isImmutable"})
    void aCodecThatThrowsLeavesNothingBehind(String step) {
        AtomicReference<Error> error = new AtomicReference<>(new LinkageError(step));
        Codec<String> codec = new Codec<>() {
            @Override
            public byte[] encode(String value) {
                return at("encode", new byte[1]);
            }

            @Override
            public String decode(byte[] bytes) {
                return at("decode", "value");
            }

            @Override
            public boolean isImmutable(String value) {
                return at("isImmutable", true);
            }

            private <T> T at(String now, T result) {
                if (now.equals(step) && error.get() != null) {
                    throw error.get();
                }
                return result;
            }
        };
        var cache = fleet.a.bean(Corral.class).cache("broken " + step, codec);

        assertThatThrownBy(() -> cache.get(id, key -> "value")).isSameAs(error.get());

        assertNothingIsHeld(cache.name());
        error.set(null);
        assertThat(cache.get(id, key -> "value")).isEqualTo("value");
    }

    @Test
    void aKeyWhoseToStringThrowsLeavesNothingBehind() {
        Object key = new Object() {
            @Override
            public String toString() {
                throw new IllegalStateException("Not initialized");
            }
        };

        assertThat(fleet.a
                        .transaction()
                        .<Object>execute(status -> fleet.a.cache("odd keys").get(key, () -> "value")))
                .isEqualTo("value");

        assertNothingIsHeld("odd keys");
    }

    private void assertNothingIsHeld(String cache) {
        Engine<?> engine = fleet.a.bean(Caches.class).find(cache).orElseThrow();
        Eventually.until(() -> engine.inspect(id), key -> !key.loadingHere() && !key.leased());
        Eventually.until(() -> engine.vitals().guard().limiter().inUse() == 0);
    }
}
