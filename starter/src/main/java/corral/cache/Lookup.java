package corral.cache;

/** A strategy's decision: the entry to serve, and how it came by it. */
public record Lookup(Entry entry, Outcome outcome) {

    public static Lookup hit(Entry entry) {
        return new Lookup(entry, Outcome.HIT);
    }

    public static Lookup stale(Entry entry) {
        return new Lookup(entry, Outcome.STALE);
    }

    public static Lookup collapsed(Entry entry) {
        return new Lookup(entry, Outcome.COLLAPSED);
    }

    public static Lookup staleOnError(Entry entry) {
        return new Lookup(entry, Outcome.STALE_ON_ERROR);
    }
}
