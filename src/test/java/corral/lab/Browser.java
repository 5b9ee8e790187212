package corral.lab;

import corral.support.Programs;
import java.util.List;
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
