package corral.lab;

import static java.nio.charset.StandardCharsets.UTF_8;

import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.io.OutputStream;
import org.springframework.web.bind.annotation.DeleteMapping;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RestController;

@RestController
@RequestMapping("/api/tour")
class TourController {

    private final Tour tour;
    private final Fleet fleet;

    TourController(Tour tour, Fleet fleet) {
        this.tour = tour;
        this.fleet = fleet;
    }

    /** For the console, which follows the tour through {@code /api/state}. */
    @PostMapping("/start")
    Tour.Progress start() {
        tour.start();
        return tour.progress();
    }

    /** For curl: narrates as plain text. The dots are how the lab finds out that the reader pressed Ctrl-C. */
    @PostMapping
    void narrate(HttpServletResponse response) throws IOException, InterruptedException {
        response.setContentType("text/plain;charset=UTF-8");
        tour.start();
        try {
            OutputStream out = response.getOutputStream();
            int told = 0;
            String waitingFor = "";
            Tour.Progress progress = tour.progress();
            while (progress.running()) {
                if (told <= progress.results().size() && told < Scene.ALL.size()) {
                    Scene scene = Scene.ALL.get(told++);
                    say(out, "\n\n" + told + "/" + Scene.ALL.size() + "  " + scene.title());
                    say(out, "\n" + scene.narration() + "\n");
                }
                if (!progress.waitingFor().isEmpty() && !progress.waitingFor().equals(waitingFor)) {
                    say(out, "Waiting for " + progress.waitingFor());
                }
                waitingFor = progress.waitingFor();
                say(out, ".");
                Thread.sleep(500);
                progress = tour.progress();
            }
            say(out, "\n\n" + Result.table(progress.results()) + "\n\n" + Result.COLUMNS + "\n\n");
            if (progress.findings() != null) {
                say(out, progress.findings().text() + "\n\n");
            }
            say(out, progress.ending() + (fleet.asConfigured() ? " The configured settings are back.\n" : "\n"));
        } catch (IOException readerLeft) {
            tour.stop();
        }
    }

    @DeleteMapping
    Tour.Progress stop() {
        tour.stop();
        return tour.progress();
    }

    private static void say(OutputStream out, String text) throws IOException {
        out.write(text.getBytes(UTF_8));
        out.flush();
    }
}
