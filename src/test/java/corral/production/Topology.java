package corral.production;

import java.util.List;

/** Redis processes that can survive the loss of a primary. */
interface Topology extends AutoCloseable {

    /** Spring's standard properties for it. */
    List<String> arguments();

    /** Kills the primary that holds the region, and returns its replica once that has taken over. */
    Node failOver(String region);

    @Override
    void close();
}
