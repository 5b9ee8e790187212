package corral.lab;

import static corral.lab.RunningLab.await;
import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Locale;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.openqa.selenium.Keys;
import org.openqa.selenium.WebElement;
import org.openqa.selenium.interactions.Actions;
import org.openqa.selenium.interactions.PointerInput;

/** What the page teaches: the first screen, the charts, the faults and the model. {@link LabTest} runs these. */
abstract class ConsoleLessonTests {

    private static final int INK = 0x1c2430;

    private final RunningLab lab;
    private final Browser page;

    ConsoleLessonTests(RunningLab lab, Browser page) {
        this.lab = lab;
        this.page = page;
    }

    @ParameterizedTest
    @EnumSource
    void theFirstScreenExplainsAndShowsALivePrice(Browser.Screen screen) {
        page.open(lab, screen);
        await().untilAsserted(() -> assertThat(page.text("#answer-status")).matches("200, \\d+ s old"));

        assertThat(page.text("#intro")).contains("cache stampede", "prices", "\"region\":\"eu\"", "Cache-Status");
        assertThat(List.of("#intro", "nav", "#tour-button")).allMatch(page::inView);
        assertThat(page.scrollsSideways()).isFalse();
        assertThat(page.find("#prices-link").getDomProperty("href")).endsWith(lab.pricesPort + "/prices/eu");
        assertThat(page.find("#grafana-link").getDomProperty("href")).isEqualTo(RunningLab.GRAFANA);
    }

    @Test
    void theManualOpensFromTheConsole() {
        page.open(lab, Browser.Screen.PHONE);
        page.find("nav [href='manual.html']").click();
        page.awaitText("body", "The demo rows");
        assertThat(page.scrollsSideways()).isFalse();
        page.find("#manual a[href^='?page=sizing.md']").click();
        page.awaitText("body", "What it assumes");
    }

    @Test
    void aChartGivesOneSecondsValuesToTheKeyboardThePointerAndAFinger() {
        page.open(lab, Browser.Screen.DESKTOP);
        await().until(() -> page.pixels("#latency", INK) > 0 && page.pixels("#queries", INK) > 0);
        WebElement chart = page.find("#latency .plot");

        Instant start = Instant.now();
        await().until(() -> lab.secondsSince(start).size() > 1
                && page.text("#requests .legend").contains("not answered yet 0"));
        chart.sendKeys(Keys.END, Keys.ARROW_LEFT);
        String byKeyboard = chosenSecond();
        Sample sample = lab.secondsSince(start.minusSeconds(30)).stream()
                .filter(second -> byKeyboard.equals(page.driver()
                        .executeScript(
                                "return new Date(arguments[0]).toLocaleTimeString('en-GB')",
                                second.at().minusSeconds(1).toString())))
                .findAny()
                .orElseThrow();
        page.awaitText("#requests .legend", byKeyboard, "waited " + sample.waited(), "failed " + sample.errors());
        page.awaitText("#latency .legend", String.format(Locale.ROOT, "p99 %,d", (long) (sample.p99Millis() + 0.05)));
        assertThat(chart.getDomAttribute("aria-valuetext")).contains(byKeyboard, "p99");

        new Actions(page.driver()).moveToElement(chart, -300, 0).perform();
        String byPointer = chosenSecond();
        new Actions(page.driver())
                .setActivePointer(PointerInput.Kind.TOUCH, "finger")
                .moveToElement(chart, 250, 0)
                .click()
                .pause(Duration.ofMillis(100))
                .perform();
        assertThat(List.of(byKeyboard, byPointer, chosenSecond())).doesNotHaveDuplicates();
    }

    /** Only a chosen second has its strategy beside its time. */
    private String chosenSecond() {
        String chosen = page.text("#age .legend li");
        assertThat(chosen).matches("\\d\\d:\\d\\d:\\d\\d \\w.*");
        return chosen.substring(0, 8);
    }

    @Test
    void everyFaultIsMarked() {
        page.open(lab, Browser.Screen.DESKTOP);
        for (Fault fault : List.of(Fault.FLUSH, Fault.INVENT, Fault.SLOW)) {
            press(fault);
        }
        page.awaitText("#recent", "invented got 404");
        page.awaitText("#faults-on", Fault.SLOW.title);
        page.find("#clear-faults").click();
        await().until(() -> page.text("#faults-on").isEmpty());
    }

    @Test
    void refreshingAllKeepsReadersServedAndInvalidatingAllMakesThemWait() {
        page.open(lab, Browser.Screen.DESKTOP);
        Supervised instance = lab.fleet.instances().get(1);
        lab.send("DELETE", "traffic", "");
        instance.invalidate("store-007");
        String before = instance.get("store-007").body();

        press(Fault.REFRESH);
        // Well inside the TTL, so only the refresh can have caused a new price.
        await().atMost(Duration.ofSeconds(7)).until(() -> {
            var reply = instance.get("store-007");
            assertThat(reply.isHit()).isTrue();
            return !reply.body().equals(before);
        });

        press(Fault.INVALIDATE);
        await().atMost(Duration.ofSeconds(7))
                .until(() -> !instance.get("store-007").isHit());
    }

    @Test
    void aBusyWriterMakesReadersWaitButFailsNone() {
        page.open(lab, Browser.Screen.DESKTOP);
        press(Fault.WRITER);
        Instant start = Instant.now();
        await().until(() -> lab.sum(start, Sample::waited) > RunningLab.RATE);
        assertThat(lab.sum(start, Sample::errors)).isZero();
    }

    private void press(Fault fault) {
        page.find("#faults [value=" + fault.id() + "]").click();
        page.awaitText("#marks", fault.mark);
        assertThat(page.text("#fault-expect")).isEqualTo(fault.expect);
    }

    @Test
    void theModelAnswersForAnEngineersOwnNumbers() {
        page.open(lab, Browser.Screen.PHONE);
        assertThat(page.text("#sizing")).contains("This is a model");
        page.awaitText("#forecast", "no strategy fits", "Raise the TTL", "max-concurrent-queries: 2");
        assertThat(page.text("#forecast tbody").lines().filter(line -> line.contains("no: the load")))
                .hasSameSizeAs(lab.context.getBean(Fleet.class).strategies());
        page.find("#try-ttl").click();
        page.awaitText("#forecast", "strategies fit", "Your TTL leaves");

        page.find("#preset-announcement").click();
        page.awaitText("#forecast", "6,000 requests", "ttl\tno: the load\t1,500", "single-flight\tyes\t20\t");
        assertThat(page.scrollsSideways()).isFalse();

        page.type("#workload [name=query]", "0.5 S");
        page.awaitText("#forecast", "ttl\tno: the load\t3,000");
        page.type("#workload [name=cores]", "none");
        page.awaitText("#sizing-problem", "cores must be a whole number");
        assertThat(page.find("#forecast").isDisplayed()).isFalse();
    }
}
