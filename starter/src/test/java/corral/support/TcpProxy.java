package corral.support;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.Closeable;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.time.Duration;
import java.util.Arrays;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.function.UnaryOperator;

/** A loopback proxy that breaks connections in the ways that networks do. */
public final class TcpProxy implements AutoCloseable {

    private final ServerSocket listener;
    private final Set<Socket> sockets = ConcurrentHashMap.newKeySet();
    private final Set<Socket> silenced = ConcurrentHashMap.newKeySet();

    private volatile InetSocketAddress target;
    private volatile boolean cut;
    private volatile boolean frozen;
    private volatile boolean losingMessages;
    private volatile Duration delay = Duration.ZERO;
    private volatile Runnable beforeReply = () -> {};
    private volatile UnaryOperator<String> rewrite;

    public TcpProxy(String targetHost, int targetPort) {
        redirect(targetHost, targetPort);
        try {
            listener = new ServerSocket(Ports.free(), 256, InetAddress.getLoopbackAddress());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        daemon(this::accept);
    }

    public int port() {
        return listener.getLocalPort();
    }

    /** Sends new connections to this server, as a change in DNS would. */
    public void redirect(String host, int port) {
        target = new InetSocketAddress(host, port);
    }

    /** Closes every connection, and each new one, as if the server had stopped. */
    public void cut() {
        cut = true;
        sockets.forEach(TcpProxy::closeQuietly);
    }

    /** Keeps connections open and holds their bytes, as if the server had been paused. */
    public void freeze() {
        frozen = true;
    }

    /** Swallows all that today's connections carry, for good, as if the host had vanished and been replaced. */
    public void silenceOpenConnections() {
        silenced.addAll(sockets);
    }

    /** Makes all that the server sends arrive this much later, as distance would. */
    public void delay(Duration by) {
        delay = by;
    }

    public void beforeEachReply(Runnable action) {
        beforeReply = action;
    }

    /** Drops Redis's pub/sub messages, and lets the subscriber think that all is well. */
    public void loseMessages() {
        losingMessages = true;
    }

    /** Replaces a text wherever it passes, in either direction, with another of the same length. */
    public void rewrite(String text, String replacement) {
        rewrite = chunk -> chunk.replace(text, replacement);
    }

    public void heal() {
        rewrite = null;
        cut = false;
        frozen = false;
        losingMessages = false;
        delay = Duration.ZERO;
        beforeReply = () -> {};
    }

    @Override
    public void close() {
        closeQuietly(listener);
        heal();
        cut();
    }

    private void accept() {
        while (!listener.isClosed()) {
            try {
                connect(listener.accept());
            } catch (IOException closed) {
                // The loop's condition tells whether it was the listener.
            }
        }
    }

    private void connect(Socket client) {
        try {
            if (cut) {
                client.close();
                return;
            }
            Socket server = new Socket(target.getAddress(), target.getPort());
            sockets.add(client);
            sockets.add(server);
            daemon(() -> pump(client, server, false));
            daemon(() -> pump(server, client, true));
        } catch (IOException serverAway) {
            closeQuietly(client);
        }
    }

    private void pump(Socket from, Socket to, boolean fromServer) {
        byte[] buffer = new byte[16_384];
        CompletableFuture<Void> onItsWay = CompletableFuture.completedFuture(null);
        try (from;
                to) {
            to.setTcpNoDelay(true);
            int length;
            do {
                length = from.getInputStream().read(buffer);
                while (frozen) {
                    Thread.sleep(5);
                }
                if (fromServer) {
                    beforeReply.run();
                }
                UnaryOperator<String> change = rewrite;
                if (change != null && length > 0) {
                    byte[] changed = change.apply(new String(buffer, 0, length, ISO_8859_1))
                            .getBytes(ISO_8859_1);
                    System.arraycopy(changed, 0, buffer, 0, length);
                }
                if (length > 0
                        && !cut
                        && !silenced.contains(from)
                        && !(fromServer && losingMessages && isMessage(buffer, length))) {
                    if (fromServer && !(delay.isZero() && onItsWay.isDone())) {
                        onItsWay = sendLater(to, Arrays.copyOf(buffer, length), onItsWay);
                    } else {
                        to.getOutputStream().write(buffer, 0, length);
                    }
                }
            } while (length >= 0 && !cut);
        } catch (IOException | InterruptedException ended) {
            // One side has gone, and closing both tells the other.
        } finally {
            sockets.remove(from);
        }
    }

    private CompletableFuture<Void> sendLater(Socket to, byte[] chunk, CompletableFuture<Void> earlier) {
        return new CompletableFuture<Void>()
                .completeOnTimeout(null, delay.toNanos(), TimeUnit.NANOSECONDS)
                .runAfterBoth(earlier, () -> {
                    try {
                        to.getOutputStream().write(chunk);
                    } catch (IOException closed) {
                        closeQuietly(to);
                    }
                });
    }

    private static boolean isMessage(byte[] chunk, int length) {
        return new String(chunk, 0, length, ISO_8859_1).startsWith("3\r\n$7\r\nmessage\r\n", 1);
    }

    private static void daemon(Runnable task) {
        Thread thread = new Thread(task, "tcp-proxy");
        thread.setDaemon(true);
        thread.start();
    }

    private static void closeQuietly(Closeable socket) {
        try {
            socket.close();
        } catch (IOException alreadyClosed) {
            // Which is what was wanted.
        }
    }
}
