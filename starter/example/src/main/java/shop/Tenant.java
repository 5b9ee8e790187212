package shop;

import java.util.Objects;
import java.util.function.Supplier;

/** Whose request this thread is serving. In a web service, a filter would set it. */
public final class Tenant {

    private static final ThreadLocal<String> CURRENT = new ThreadLocal<>();

    private Tenant() {}

    public static String current() {
        return Objects.requireNonNull(CURRENT.get(), "This thread has no tenant");
    }

    static <T> T as(String tenant, Supplier<T> work) {
        CURRENT.set(tenant);
        try {
            return work.get();
        } finally {
            CURRENT.remove();
        }
    }
}
