package corral.lab.sizing;

import java.util.ArrayList;
import java.util.List;

/**
 * Keys of nearly the same popularity. Treating them as one keeps the model quick for millions of keys.
 *
 * @param rate requests per second for each of them
 */
record Band(int keys, double rate) {

    /** The hottest first. The first hundred keys get a band each, and later bands span 2% of their rank. */
    static List<Band> of(Workload workload) {
        List<Band> weighted = new ArrayList<>();
        int rank = 1;
        while (rank <= workload.keys()) {
            int keys = Math.min(Math.max(1, rank / 50), workload.keys() - rank + 1);
            weighted.add(new Band(keys, Math.pow(rank + (keys - 1) / 2.0, -workload.skew())));
            rank += keys;
        }
        double total = weighted.stream().mapToDouble(Band::requests).sum();
        return weighted.stream()
                .map(band -> new Band(band.keys(), band.rate() * workload.rate() / total))
                .toList();
    }

    /** Requests per second for all of them. */
    double requests() {
        return keys * rate;
    }
}
