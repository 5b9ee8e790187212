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
        return freeWithAnotherAt(0);
    }

    /** A free port, and another this far above it, as a Redis Cluster node needs for its bus. */
    public static int freeWithAnotherAt(int offset) {
        for (int tries = 0; tries < COUNT; tries++) {
            int port = FIRST + next.incrementAndGet() % (COUNT - offset);
            if (isFree(port) && isFree(port + offset)) {
                return port;
            }
        }
        throw new IllegalStateException("No free port");
    }

    public static boolean isFree(int port) {
        try (ServerSocket socket = new ServerSocket(port, 1, InetAddress.getLoopbackAddress())) {
            return socket.isBound();
        } catch (IOException taken) {
            return false;
        }
    }
}
