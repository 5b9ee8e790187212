package corral.lab;

import corral.CorralApplication;
import corral.support.Service;
import corral.support.ServiceProcess;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/** A service process that is started again, on the same ports, whenever it dies after having been ready. */
final class Supervised implements Service, AutoCloseable {

    private final int port;
    private final int managementPort;
    private final List<String> arguments;
    private final CompletableFuture<Void> firstReady = new CompletableFuture<>();
    private ServiceProcess process;
    private boolean closed;
    private volatile boolean serving;

    Supervised(int port, int managementPort, List<String> arguments) {
        this.port = port;
        this.managementPort = managementPort;
        this.arguments = arguments;
        Thread supervisor = new Thread(this::supervise, "supervisor-" + port);
        supervisor.setDaemon(true);
        supervisor.start();
    }

    private void supervise() {
        try {
            for (ServiceProcess life = launch(); life != null; life = launch()) {
                life.awaitReady();
                serving = true;
                firstReady.complete(null);
                life.child().process().waitFor();
                serving = false;
                // Ctrl-C reaches the children too. Let close() get in before a replacement starts.
                TimeUnit.MILLISECONDS.sleep(500);
            }
        } catch (InterruptedException | RuntimeException | AssertionError e) {
            if (!firstReady.completeExceptionally(e) && !isClosed()) {
                System.err.println("An instance did not come back. " + e.getMessage());
            }
        }
    }

    /** Null once closed. */
    private synchronized ServiceProcess launch() {
        if (process != null) {
            process.close();
        }
        process = closed
                ? null
                : ServiceProcess.start(
                        CorralApplication.class, ServiceProcess.QUICK_START, port, managementPort, arguments);
        return process;
    }

    /** Fails, with the instance's log, if it stops first. */
    CompletableFuture<Void> firstReady() {
        return firstReady;
    }

    synchronized String log() {
        return process == null ? "" : process.child().log();
    }

    /** Kills it, and lets it restart only once the action is over. */
    synchronized void stayDownDuring(Runnable action) {
        process.kill();
        action.run();
    }

    boolean serving() {
        return serving;
    }

    @Override
    public int port() {
        return port;
    }

    @Override
    public int managementPort() {
        return managementPort;
    }

    private synchronized boolean isClosed() {
        return closed;
    }

    @Override
    public synchronized void close() {
        closed = true;
        if (process != null) {
            process.close();
        }
    }
}
