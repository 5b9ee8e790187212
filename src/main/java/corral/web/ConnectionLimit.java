package corral.web;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.concurrent.locks.LockSupport;
import org.apache.coyote.http11.Http11NioProtocol;
import org.apache.tomcat.util.net.NioChannel;
import org.apache.tomcat.util.net.NioEndpoint;
import org.apache.tomcat.util.net.SocketWrapperBase;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Makes room for a new client at {@code max-connections}, where Tomcat would leave it waiting in silence. It closes
 * the connection that has been idle longest. While none is idle, answers say {@code Connection: close}, so that busy
 * clients take turns and lose no request. If no room comes of either, the new client gets a 503.
 *
 * <p>All of this runs on Tomcat's one accepting thread, and only at the limit.
 */
public final class ConnectionLimit extends NioEndpoint {

    /** Tomcat takes its protocol by class name. */
    public static final class Protocol extends Http11NioProtocol {
        public Protocol() {
            super(new ConnectionLimit());
        }
    }

    private static final Logger log = LoggerFactory.getLogger(ConnectionLimit.class);

    /** A connection that was used more recently may be about to be used again, and closing it would lose that. */
    private static final Duration IDLE = Duration.ofSeconds(2);

    private static final Duration LONGEST_WAIT = Duration.ofSeconds(3);
    private static final Duration LOOK_EVERY = Duration.ofMillis(1);

    private static final String PROBLEM = """
            {"title":"Service Unavailable","status":503,"detail":"Every connection of this instance is busy."}""";
    private static final String REFUSAL = """
            HTTP/1.1 503 Service Unavailable\r
            Retry-After: 1\r
            Cache-Control: no-store\r
            Connection: close\r
            Content-Type: application/problem+json\r
            Content-Length: %s\r
            \r
            %s""".formatted(PROBLEM.length(), PROBLEM);

    private volatile boolean clientIsWaiting;

    /** After one client has waited in vain, those queued behind it are refused without a wait of their own. */
    private boolean refusing;

    /** Tomcat gets one more, or it would never accept the client that needs room. */
    @Override
    public void setMaxConnections(int limit) {
        super.setMaxConnections(limit > 0 ? limit + 1 : limit);
    }

    /** Tomcat asks at each request, and 1 makes that request its connection's last. */
    @Override
    public int getMaxKeepAliveRequests() {
        return clientIsWaiting ? 1 : super.getMaxKeepAliveRequests();
    }

    @Override
    protected boolean setSocketOptions(SocketChannel client) {
        boolean room = hasRoom() || awaitRoom(refusing && allAreMidRequest() ? Duration.ZERO : LONGEST_WAIT);
        if (room && refusing) {
            log.info("Port {} takes new connections again", getPort());
        } else if (!room && !refusing) {
            log.warn("Port {} refuses new connections: all {} are busy", getPort(), getMaxConnections() - 1);
        }
        refusing = !room;
        clientIsWaiting = refusing;
        if (room) {
            return super.setSocketOptions(client);
        }
        refuse(client);
        return false;
    }

    /** The count includes the client that has just been accepted. */
    private boolean hasRoom() {
        return getMaxConnections() < 0 || getConnectionCount() < getMaxConnections();
    }

    /** A connection that is between requests will make room soon, by falling idle or by taking its last turn. */
    private boolean allAreMidRequest() {
        return connections.values().stream()
                .allMatch(connection -> connection.getLock().isLocked() || connection.getCurrentProcessor() != null);
    }

    private boolean awaitRoom(Duration atMost) {
        long started = System.nanoTime();
        while (!hasRoom() && !closeLongestIdle()) {
            if (System.nanoTime() - started >= atMost.toNanos() || isPaused()) {
                return false;
            }
            clientIsWaiting = true;
            LockSupport.parkNanos(LOOK_EVERY.toNanos());
        }
        return true;
    }

    private boolean closeLongestIdle() {
        long oldest = System.currentTimeMillis() - IDLE.toMillis();
        SocketWrapperBase<NioChannel> longest = null;
        for (SocketWrapperBase<NioChannel> connection : connections.values()) {
            long used = lastUsed(connection);
            if (used < oldest && !connection.getLock().isLocked() && !hasUnreadBytes(connection)) {
                oldest = used;
                longest = connection;
            }
        }
        // Tomcat holds this lock while it serves a request.
        if (longest == null || !longest.getLock().tryLock()) {
            return false;
        }
        try {
            if (lastUsed(longest) != oldest || hasUnreadBytes(longest)) {
                return false;
            }
            longest.close();
            return true;
        } finally {
            longest.getLock().unlock();
        }
    }

    private static long lastUsed(SocketWrapperBase<NioChannel> connection) {
        NioSocketWrapper socket = (NioSocketWrapper) connection;
        return Math.max(socket.getLastRead(), socket.getLastWrite());
    }

    /** On an overloaded instance, a request may have arrived long before a thread picks it up. */
    private static boolean hasUnreadBytes(SocketWrapperBase<NioChannel> connection) {
        SocketChannel channel = connection.getSocket().getIOChannel();
        try {
            return channel != null && channel.socket().getInputStream().available() > 0;
        } catch (IOException closed) {
            return false;
        }
    }

    private void refuse(SocketChannel client) {
        try {
            client.configureBlocking(false);
            if (!isSSLEnabled()) {
                client.write(US_ASCII.encode(REFUSAL));
            }
            // Closing with the request unread would reset the connection, and the client might lose the answer.
            client.read(ByteBuffer.allocate(8192));
        } catch (IOException clientLeft) {
            // There is nobody to tell.
        }
        destroySocket(client);
    }
}
