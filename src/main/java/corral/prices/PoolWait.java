package corral.prices;

import com.zaxxer.hikari.HikariDataSource;
import corral.cache.Settings;
import corral.cache.Switchboard;
import java.time.Duration;
import org.springframework.context.event.EventListener;
import org.springframework.stereotype.Component;

/**
 * With the guard off, lets the herd queue for a connection for Hikari's default 30 s, as it would in an
 * unprotected service. The short configured wait would shed load by itself, and hide the thing being shown.
 */
@Component
class PoolWait {

    private static final Duration UNGUARDED = Duration.ofSeconds(30);

    private final HikariDataSource pool;
    private final Switchboard switchboard;
    private final Duration guarded;

    PoolWait(HikariDataSource pool, Switchboard switchboard) {
        this.pool = pool;
        this.switchboard = switchboard;
        this.guarded = Duration.ofMillis(pool.getConnectionTimeout());
        follow();
    }

    @EventListener(Settings.class)
    final synchronized void follow() {
        pool.setConnectionTimeout((switchboard.settings().guard() ? guarded : UNGUARDED).toMillis());
    }
}
