package corral.lab;

import jakarta.servlet.FilterChain;
import jakarta.servlet.ServletException;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.util.List;
import org.springframework.http.HttpHeaders;
import org.springframework.http.MediaType;
import org.springframework.stereotype.Component;
import org.springframework.web.filter.OncePerRequestFilter;

/**
 * Keeps other web pages away from the controls. Listening on loopback is not enough, because the user's browser
 * is on loopback too. A browser sends Origin with every POST and DELETE, which gives a foreign page away; one
 * that points its own DNS name at 127.0.0.1 is given away by Host. curl sends no Origin and passes.
 */
@Component
class SameOriginFilter extends OncePerRequestFilter {

    private final List<String> hosts;

    SameOriginFilter(LabProperties lab) {
        this.hosts = lab.hosts();
    }

    @Override
    protected void doFilterInternal(HttpServletRequest request, HttpServletResponse response, FilterChain chain)
            throws ServletException, IOException {
        String origin = request.getHeader(HttpHeaders.ORIGIN);
        if (hosts.stream().noneMatch(request.getServerName()::equalsIgnoreCase)) {
            refuse(response, "Open the console as localhost, or add this host name to lab.hosts");
        } else if (origin != null && !origin.equalsIgnoreCase("http://" + request.getHeader(HttpHeaders.HOST))) {
            refuse(response, "Only the console's own page may use the lab");
        } else {
            response.setHeader("Content-Security-Policy", "default-src 'self'; frame-ancestors 'none'");
            chain.doFilter(request, response);
        }
    }

    private static void refuse(HttpServletResponse response, String reason) throws IOException {
        response.setStatus(HttpServletResponse.SC_FORBIDDEN);
        response.setContentType(MediaType.APPLICATION_PROBLEM_JSON_VALUE);
        response.getWriter().write("{\"title\":\"Forbidden\",\"status\":403,\"detail\":\"" + reason + "\"}");
    }
}
