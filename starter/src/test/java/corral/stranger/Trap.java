package corral.stranger;

import java.io.Serializable;
import java.util.concurrent.atomic.AtomicInteger;

/** A class outside every test application's packages, which counts how often it is made. */
public record Trap(int number) implements Serializable {

    public static final AtomicInteger MADE = new AtomicInteger();

    public Trap {
        MADE.incrementAndGet();
    }
}
