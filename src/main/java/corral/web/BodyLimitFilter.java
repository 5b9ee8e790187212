package corral.web;

import jakarta.servlet.Filter;
import jakarta.servlet.FilterChain;
import jakarta.servlet.ReadListener;
import jakarta.servlet.ServletException;
import jakarta.servlet.ServletInputStream;
import jakarta.servlet.ServletRequest;
import jakarta.servlet.ServletResponse;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletRequestWrapper;
import jakarta.servlet.http.HttpServletResponse;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.time.Duration;
import org.springframework.http.HttpHeaders;

/**
 * Lets a request through only once its whole body is here and is small. The largest body that the service has a use
 * for is a few settings, and Jackson would otherwise hold whatever it is sent.
 */
public final class BodyLimitFilter implements Filter {

    public static final Duration TIMEOUT = Duration.ofSeconds(3);
    static final int MAX_KILOBYTES = 8;
    private static final int MAX_BYTES = MAX_KILOBYTES * 1024;

    @Override
    public void doFilter(ServletRequest request, ServletResponse response, FilterChain chain)
            throws IOException, ServletException {
        HttpServletRequest http = (HttpServletRequest) request;
        long declared = http.getContentLengthLong();
        if (declared > MAX_BYTES) {
            ((HttpServletResponse) response).sendError(HttpServletResponse.SC_REQUEST_ENTITY_TOO_LARGE);
        } else if (declared > 0 || http.getHeader(HttpHeaders.TRANSFER_ENCODING) != null) {
            readFirst(http, (HttpServletResponse) response, chain);
        } else {
            chain.doFilter(request, response);
        }
    }

    /** Tomcat parses no form whose body has been read, so a malformed one is harmless too. */
    private static void readFirst(HttpServletRequest request, HttpServletResponse response, FilterChain chain)
            throws IOException, ServletException {
        long started = System.nanoTime();
        ServletInputStream in = request.getInputStream();
        byte[] body = new byte[MAX_BYTES + 1];
        int size = 0;
        try {
            for (int read; (read = in.read(body, size, body.length - size)) >= 0; ) {
                size += read;
                if (size > MAX_BYTES) {
                    response.sendError(HttpServletResponse.SC_REQUEST_ENTITY_TOO_LARGE);
                    return;
                }
                if (System.nanoTime() - started > TIMEOUT.toNanos() && !in.isFinished()) {
                    response.sendError(HttpServletResponse.SC_REQUEST_TIMEOUT);
                    return;
                }
            }
        } catch (IOException stoppedOrMalformed) {
            return; // Tomcat has already chosen the answer: 408 or 400.
        }
        ServletInputStream copy = new Copy(new ByteArrayInputStream(body, 0, size));
        chain.doFilter(
                new HttpServletRequestWrapper(request) {
                    @Override
                    public ServletInputStream getInputStream() {
                        return copy;
                    }
                },
                response);
    }

    @SuppressWarnings("InputStreamSlowMultibyteRead") // it is a few bytes, and they are in memory
    private static final class Copy extends ServletInputStream {
        private final ByteArrayInputStream bytes;

        Copy(ByteArrayInputStream bytes) {
            this.bytes = bytes;
        }

        @Override
        public int read() {
            return bytes.read();
        }

        @Override
        public boolean isFinished() {
            return bytes.available() == 0;
        }

        @Override
        public boolean isReady() {
            return true;
        }

        @Override
        public void setReadListener(ReadListener listener) {
            throw new IllegalStateException("The body has already arrived");
        }
    }
}
