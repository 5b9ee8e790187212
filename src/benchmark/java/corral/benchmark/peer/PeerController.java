package corral.benchmark.peer;

import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import org.springframework.http.HttpStatus;
import org.springframework.http.MediaType;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.RestController;

/** Writes the body as Corral's controller does, which is Spring MVC's cheapest way, and adds no header. */
@RestController
class PeerController {
    private final PeerEndpoint peers;

    PeerController(PeerEndpoint peers) {
        this.peers = peers;
    }

    @GetMapping("/prices/{region}")
    void prices(@PathVariable String region, HttpServletResponse response) throws IOException {
        byte[] body = peers.inForce().get().apply(region);
        if (body.length == 0) {
            response.setStatus(HttpServletResponse.SC_NOT_FOUND);
            return;
        }
        response.setContentType(MediaType.APPLICATION_JSON_VALUE);
        response.setContentLength(body.length);
        response.getOutputStream().write(body);
    }

    /** Spares a failing peer the cost of a stack trace in the log. */
    @ExceptionHandler(RuntimeException.class)
    ResponseEntity<Void> unavailable() {
        return ResponseEntity.status(HttpStatus.SERVICE_UNAVAILABLE).build();
    }
}
