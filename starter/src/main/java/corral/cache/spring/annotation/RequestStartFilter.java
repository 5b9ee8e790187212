package corral.cache.spring.annotation;

import jakarta.servlet.Filter;
import jakarta.servlet.FilterChain;
import jakarta.servlet.ServletException;
import jakarta.servlet.ServletRequest;
import jakarta.servlet.ServletResponse;
import java.io.IOException;
import org.springframework.core.Ordered;

/** Notes when a request began, which is the earliest that its open-in-view session can have read anything. */
final class RequestStartFilter implements Filter, Ordered {

    private final Transactions transactions;

    RequestStartFilter(Transactions transactions) {
        this.transactions = transactions;
    }

    @Override
    public int getOrder() {
        return HIGHEST_PRECEDENCE;
    }

    @Override
    public void doFilter(ServletRequest request, ServletResponse response, FilterChain chain)
            throws IOException, ServletException {
        // A test may send its request from inside a session that is older.
        if (!Sessions.holdEntities()) {
            transactions.beginRequest();
        }
        try {
            chain.doFilter(request, response);
        } finally {
            transactions.endRequest();
        }
    }
}
