package corral.support;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.BufferedInputStream;
import java.io.Closeable;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.Socket;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** One HTTP connection on loopback, for what an ordinary client would refuse to send, or would retry unseen. */
public final class Connection implements Closeable {

    private static final Pattern LENGTH = Pattern.compile("Content-Length: (\\d+)");

    public record Reply(String head, String body) {

        public int status() {
            return Integer.parseInt(head.substring("HTTP/1.1 ".length(), "HTTP/1.1 200".length()));
        }

        public boolean closes() {
            return head.contains("Connection: close");
        }
    }

    private final Socket socket;
    private final InputStream in;

    public Connection(int port) throws IOException {
        socket = new Socket(InetAddress.getLoopbackAddress(), port);
        // Far below the minute for which Tomcat would wait by itself.
        socket.setSoTimeout(15_000);
        in = new BufferedInputStream(socket.getInputStream());
    }

    /** Sends a request's head, such as {@code GET /prices}. */
    public Connection request(String methodAndPath, String... headers) throws IOException {
        StringBuilder head = new StringBuilder(methodAndPath + " HTTP/1.1\r\nHost: localhost\r\n");
        for (String header : headers) {
            head.append(header).append("\r\n");
        }
        return send(head + "\r\n");
    }

    public Connection send(String text) throws IOException {
        socket.getOutputStream().write(text.getBytes(ISO_8859_1));
        return this;
    }

    public Reply reply() throws IOException {
        String head = readThrough("\r\n\r\n");
        if (head.contains("Transfer-Encoding: chunked")) {
            return new Reply(head, readThrough("0\r\n\r\n"));
        }
        Matcher length = LENGTH.matcher(head);
        byte[] body = in.readNBytes(length.find() ? Integer.parseInt(length.group(1)) : 0);
        return new Reply(head, new String(body, ISO_8859_1));
    }

    private String readThrough(String end) throws IOException {
        StringBuilder text = new StringBuilder();
        while (text.indexOf(end, text.length() - end.length()) < 0) {
            int next = in.read();
            if (next < 0) {
                throw new EOFException("The server hung up after: " + text);
            }
            text.append((char) next);
        }
        return text.toString();
    }

    @Override
    public void close() throws IOException {
        socket.close();
    }
}
