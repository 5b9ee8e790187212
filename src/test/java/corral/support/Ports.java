package corral.support;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicInteger;

public final class Ports {

    private static final int FIRST = 12_000;
    private static final int COUNT = 20_000;
    private static final AtomicInteger next =
            new AtomicInteger(ThreadLocalRandom.current().nextInt(COUNT));

    private Ports() {}

    /** A free loopback port below the ephemeral range, so that no outgoing connection takes it meanwhile. */
    public static int free() {
        for (int tries = 0; tries < COUNT; tries++) {
            int port = FIRST + next.incrementAndGet() % COUNT;
            try (ServerSocket socket = new ServerSocket(port, 1, InetAddress.getLoopbackAddress())) {
                return socket.getLocalPort();
            } catch (IOException taken) {
                // Try the next.
            }
        }
        throw new IllegalStateException("No free port");
    }
}
