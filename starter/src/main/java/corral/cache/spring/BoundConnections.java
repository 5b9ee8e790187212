package corral.cache.spring;

import java.lang.reflect.Field;
import org.jspecify.annotations.Nullable;
import org.springframework.jdbc.datasource.ConnectionHolder;
import org.springframework.jdbc.datasource.ConnectionProxy;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/** Questions about the JDBC connections that Spring binds to a thread. They work on a host without Spring JDBC too. */
public final class BoundConnections {

    private static final boolean PRESENT = ClassUtils.isPresent(
            "org.springframework.jdbc.datasource.ConnectionHolder", BoundConnections.class.getClassLoader());

    /**
     * Spring does not say whether a transaction has run a statement. But its holder remembers the connection from when
     * it is first asked for it, and forgets it each time that a user such as {@code JdbcTemplate} gives it back.
     */
    private static final @Nullable Field REMEMBERED =
            PRESENT ? ReflectionUtils.findField(ConnectionHolder.class, "currentConnection") : null;

    static {
        if (REMEMBERED != null) {
            ReflectionUtils.makeAccessible(REMEMBERED);
        }
    }

    private BoundConnections() {}

    public static boolean isOne(Object resource) {
        return PRESENT && resource instanceof ConnectionHolder holder && holder.getConnectionHandle() != null;
    }

    /** Whether it is only a stand-in until the first statement. Asking also makes the holder remember it. */
    public static boolean isLazy(Object holder) {
        return ((ConnectionHolder) holder).getConnection() instanceof ConnectionProxy;
    }

    /** Whether nobody has taken the connection from this holder since its transaction began. */
    public static boolean isUnused(Object holder) {
        return REMEMBERED != null
                && !((ConnectionHolder) holder).isOpen()
                && ReflectionUtils.getField(REMEMBERED, holder) != null;
    }
}
