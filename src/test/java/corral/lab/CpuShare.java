package corral.lab;

import corral.support.Database;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.springframework.dao.DataAccessException;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.SingleConnectionDataSource;

/**
 * Keeps a herd from freezing the local demo. Linux can share the CPU by session, and each Postgres connection is a
 * session, while the instances, the proxy and the lab are all in the terminal's. Thirty queries would leave them a
 * thirtieth of the machine together. So while a herd is on, its sessions get a lower priority. They still use every
 * cycle that is free. Compose needs none of this, because each container has its own share.
 */
final class CpuShare {

    private static final int HERD = 12;
    private static final int LOW_PRIORITY = 15;

    /** Linux lets an ordinary user change one session's priority every 100 ms. */
    private static final long PAUSE_MILLIS = 110;

    private final JdbcTemplate jdbc;
    private final Set<Long> lowered = new HashSet<>();

    private CpuShare(Database database) {
        jdbc = new JdbcTemplate(
                new SingleConnectionDataSource(database.url(), database.user(), database.password(), true));
    }

    /** @param database on a server that this process started on this machine */
    static void protectFrom(Database database) {
        if (Files.exists(Path.of("/proc/self/autogroup"))) {
            Thread thread = new Thread(new CpuShare(database)::watch, "cpu-share");
            thread.setDaemon(true);
            thread.start();
        }
    }

    private void watch() {
        try {
            while (true) {
                Thread.sleep(PAUSE_MILLIS);
                List<Long> busy = jdbc.queryForList("""
                        SELECT pid FROM pg_stat_activity
                        WHERE state = 'active' AND query LIKE '%percentile_cont%' AND pid <> pg_backend_pid()""", Long.class);
                if (busy.size() > HERD) {
                    busy.stream().filter(lowered::add).findFirst().ifPresent(pid -> setPriority(pid, LOW_PRIORITY));
                } else if (!lowered.isEmpty()) {
                    long pid = lowered.iterator().next();
                    lowered.remove(pid);
                    setPriority(pid, 0);
                }
            }
        } catch (InterruptedException | DataAccessException stopping) {
            // Postgres has gone, and its sessions with it.
        }
    }

    private static void setPriority(long pid, int nice) {
        try {
            Files.writeString(Path.of("/proc", Long.toString(pid), "autogroup"), Integer.toString(nice));
        } catch (IOException gone) {
            // The connection has closed since.
        }
    }
}
