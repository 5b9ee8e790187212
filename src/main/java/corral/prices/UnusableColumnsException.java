package corral.prices;

import java.util.List;

/** Has a line for each column that the price query cannot use: what it is, and the expression that mends it. */
public final class UnusableColumnsException extends RuntimeException {

    UnusableColumnsException(List<String> columns) {
        super(String.join("\n", columns));
    }
}
