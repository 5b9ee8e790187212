package corral.lab;

import static org.assertj.core.api.Assertions.assertThat;

import corral.support.Programs;
import java.util.List;
import java.util.Map;
import java.util.logging.Level;
import org.openqa.selenium.By;
import org.openqa.selenium.WebElement;
import org.openqa.selenium.chrome.ChromeDriver;
import org.openqa.selenium.chrome.ChromeDriverService;
import org.openqa.selenium.chrome.ChromeOptions;
import org.openqa.selenium.logging.LogEntry;
import org.openqa.selenium.logging.LogType;

/** Headless Chromium, through the chromedriver on the PATH. */
record Browser(ChromeDriver driver) implements AutoCloseable {

    enum Screen {
        DESKTOP(1280, 900),
        PHONE(375, 740);

        private final int width;
        private final int height;

        Screen(int width, int height) {
            this.width = width;
            this.height = height;
        }
    }

    static Browser start() {
        ChromeDriverService service = new ChromeDriverService.Builder()
                .usingDriverExecutable(Programs.require("chromedriver").toFile())
                .build();
        ChromeOptions options = new ChromeOptions()
                .addArguments("--headless", "--disable-gpu", "--disable-component-update", "--window-size=1280,900");
        if ("root".equals(System.getProperty("user.name"))) {
            options.addArguments("--no-sandbox");
        }
        return new Browser(new ChromeDriver(service, options));
    }

    /** Opens the console, and returns once it shows the lab's state. */
    void open(RunningLab lab, Screen screen) {
        driver.executeCdpCommand(
                "Emulation.setDeviceMetricsOverride",
                Map.of("width", screen.width, "height", screen.height, "deviceScaleFactor", 1, "mobile", false));
        driver.get("http://127.0.0.1:" + lab.port);
        awaitText("#instances", "#1");
    }

    /** Waits until the element's text holds all of these. */
    void awaitText(String selector, String... parts) {
        RunningLab.await().untilAsserted(() -> assertThat(text(selector)).contains(parts));
    }

    void type(String selector, CharSequence... keys) {
        find(selector).clear();
        find(selector).sendKeys(keys);
    }

    /** Whether all of the element is on the screen, with no scrolling. */
    boolean inView(String selector) {
        return Boolean.TRUE.equals(driver.executeScript("""
                const box = document.querySelector(arguments[0]).getBoundingClientRect();
                return box.height > 0 && box.top >= 0 && box.bottom <= innerHeight && box.right <= innerWidth""", selector));
    }

    boolean scrollsSideways() {
        return Boolean.TRUE.equals(driver.executeScript("return document.documentElement.scrollWidth > innerWidth"));
    }

    /** How many pixels of a chart have exactly this colour, leaving out the axes. */
    long pixels(String chart, int rgb) {
        return (Long) driver.executeScript("""
                const canvas = document.querySelector(arguments[0] + ' canvas');
                const data = canvas.getContext('2d').getImageData(60, 18, canvas.width - 60, canvas.height - 42).data;
                return data.filter((_, i) => i % 4 === 0 && data[i + 3] > 200
                  && [16, 8, 0].every((shift, c) => Math.abs(data[i + c] - (arguments[1] >> shift & 255)) < 12)).length""", chart, rgb);
    }

    WebElement find(String selector) {
        return driver.findElement(By.cssSelector(selector));
    }

    /** Read in one step, because the page replaces elements every second. */
    String text(String selector) {
        return String.valueOf(driver.executeScript("return document.querySelector(arguments[0]).innerText", selector));
    }

    /** Script errors, failed requests and whatever the content security policy blocked. */
    List<String> errors() {
        return driver.manage().logs().get(LogType.BROWSER).getAll().stream()
                .filter(entry -> entry.getLevel().equals(Level.SEVERE))
                .map(LogEntry::getMessage)
                .toList();
    }

    @Override
    public void close() {
        driver.quit();
    }
}
