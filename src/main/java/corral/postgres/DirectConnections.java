package corral.postgres;

import com.google.common.collect.MapMaker;
import java.util.Collections;
import java.util.Set;
import org.postgresql.PGConnection;

/**
 * Knows which connections have a Postgres session to themselves. At login Postgres tells a client the id of the
 * process that serves it. A pooler has no single process to name, so it makes an id up.
 */
final class DirectConnections {

    /** Weak, so that a connection is forgotten once the pool has dropped it. */
    private final Set<PGConnection> direct =
            Collections.newSetFromMap(new MapMaker().weakKeys().makeMap());

    /** @param answeredBy the id of the process that has just run a query for this connection */
    void learn(PGConnection connection, int answeredBy) {
        if (answeredBy == connection.getBackendPID()) {
            direct.add(connection);
        }
    }

    /** False until the connection has run a query. */
    boolean contains(PGConnection connection) {
        return direct.contains(connection);
    }
}
