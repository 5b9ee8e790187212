package corral.cache.spring.annotation;

import static org.assertj.core.api.Assertions.assertThat;

import corral.cache.spring.annotation.Shop.Sighting;
import corral.support.Eventually;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.context.i18n.LocaleContextHolder;

class BackgroundRefreshTest {

    private final Fleet fleet = Fleet.Kind.CORRAL.fleet();
    private final String id = fleet.item();

    @AfterEach
    void forgetTenant() {
        Shop.TENANT.remove();
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void nobodyWaitsAndEveryRefreshHasAllTheAdviceAndTheTenant(boolean cachingOutside) {
        Fleet.Instance instance = cachingOutside ? fleet.a : fleet.b;
        Shop shop = instance.shop();
        Shop.TENANT.set("acme");
        assertThat(shop.report(id).thread()).isEqualTo(Thread.currentThread().getName());

        for (int price : List.of(101, 102)) {
            fleet.setPrice(id, price);
            fleet.advance(Duration.ofMinutes(9));
            Runnable release = fleet.queries.hold();

            assertThat(shop.report(id).price()).isEqualTo(price - 1);
            fleet.queries.awaitHeld(1);
            assertThat(Fleet.results(fleet.herd(6, any -> any.report(id).price())))
                    .containsOnly(price - 1);
            release.run();

            Sighting refreshed = Eventually.until(() -> shop.report(id), report -> report.price() == price);
            assertThat(refreshed.inTransaction()).isTrue();
            assertThat(refreshed.tenant()).isEqualTo("acme");
            assertThat(refreshed.thread()).startsWith("cache-load");
            Eventually.until(() ->
                    Fleet.results(fleet.herd(2, any -> any.report(id))).stream().allMatch(refreshed::equals));
        }
        assertThat(fleet.queries.count(id)).isEqualTo(3);
        assertThat(instance.bean(ShopApplication.Inner.class).seen)
                .filteredOn(id::equals)
                .hasSize(3);
    }

    /** No TaskDecorator carries the language to the refresh's thread. */
    @Test
    void aRefreshThatWouldHaveAnotherKeyThanItsCallerIsNotKept() {
        LocaleContextHolder.setLocale(Locale.forLanguageTag("eo"));
        try {
            fleet.a.shop().greeting(id);
            fleet.advance(Duration.ofMinutes(9));

            Eventually.until(() -> {
                assertThat(fleet.a.shop().greeting(id)).isEqualTo("hello in eo");
                return fleet.queries.count(id) >= 3;
            });
        } finally {
            LocaleContextHolder.resetLocaleContext();
        }
    }

    /** E17. */
    @Test
    void theBackgroundStrategysTimerRefreshesAnAnnotatedMethodWithItsCallersTenant() {
        List<String> tenants = new CopyOnWriteArrayList<>();
        Shop.TENANT.set("acme");

        fleet.a.shop().timed(id, () -> "run " + tenants.add(Shop.TENANT.get()));

        Eventually.until(() -> tenants.size() >= 2);
        assertThat(tenants).containsOnly("acme");
    }

    @Test
    void whatOuterAdviceMakesOfTheResultIsNotCached() {
        assertThat(fleet.a.shop().doubled(id)).isEqualTo(200);
        fleet.setPrice(id, 300);
        fleet.advance(Duration.ofMinutes(9));

        assertThat(Eventually.until(() -> fleet.a.shop().doubled(id), price -> price != 200))
                .isEqualTo(600);
    }

    @Test
    void aPublisherIsRefreshedInTheBackgroundToo() {
        fleet.a.shop().monoReport(id).block();
        fleet.setPrice(id, 200);
        fleet.advance(Duration.ofMinutes(9));
        Runnable release = fleet.queries.hold();

        assertThat(fleet.a.shop().monoReport(id).block()).isEqualTo(100);
        fleet.queries.awaitHeld(1);
        release.run();

        Eventually.until(() -> fleet.a.shop().monoReport(id).block() == 200);
        assertThat(fleet.b.shop().monoReport(id).block()).isEqualTo(200);
        assertThat(fleet.queries.count(id)).isEqualTo(2);
    }
}
