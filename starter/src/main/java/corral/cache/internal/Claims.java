package corral.cache.internal;

import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Objects;

/** Treats several claims of one cache as one, so that a batch or a transaction stores its results in one round trip. */
public final class Claims {

    private Claims() {}

    /** See {@link Claim#publish}. */
    public static <V> void publish(List<Claim<V>> claims) {
        try {
            List<Claim<V>> landing = new ArrayList<>(claims.size());
            List<EntryWriter.Outgoing<V>> results = new ArrayList<>(claims.size());
            for (Claim<V> claim : claims) {
                EntryWriter.Outgoing<V> result = claim.outgoing();
                if (result != null) {
                    landing.add(claim);
                    results.add(result);
                }
            }
            BitSet stored =
                    landing.isEmpty() ? new BitSet() : landing.get(0).writer().store(results);
            for (int i = 0; i < landing.size(); i++) {
                landing.get(i).land(results.get(i).copy(), stored.get(i));
            }
        } finally {
            claims.forEach(claim -> claim.end(new Flight.NothingToShare()));
        }
    }

    /** Makes them one load, and returns the claim that it runs as. */
    static <V> Claim<V> combine(List<Claim<V>> claims) {
        for (int i = 1; i < claims.size(); i++) {
            claims.get(i - 1).combineWith(claims.get(i));
        }
        return claims.get(0);
    }

    /** Their one load has thrown. Freed together, their keys are loaded together by a batch that waits for them. */
    static <V> void releaseLeases(List<Claim<V>> claims, Throwable thrown) {
        LeaseAttempt.release(
                claims.stream().map(Claim::lease).filter(Objects::nonNull).toList(),
                claims.get(0).failedFor(thrown));
    }

    /** Runs code that ends the claims, and then publishes together those that it has published. */
    static <V> void end(List<Claim<V>> claims, Runnable ending) {
        List<Claim<V>> gathered = new ArrayList<>(claims.size());
        claims.forEach(claim -> claim.gatherIn(gathered));
        try {
            ending.run();
        } finally {
            claims.forEach(claim -> claim.gatherIn(null));
            publish(gathered);
        }
    }
}
