package corral.lab.sizing;

import static corral.lab.sizing.Workload.seconds;
import static java.lang.Math.exp;
import static java.lang.Math.expm1;
import static java.lang.Math.max;
import static java.lang.Math.min;

import java.util.List;

/**
 * What one key costs from one stored value to the next, under each strategy. Requests arrive at random (a Poisson
 * process), every query takes the same time, and nothing fails. Times are in seconds.
 */
final class Cycles {

    static final List<String> STRATEGIES =
            List.of("ttl", "single-flight", "lock", "xfetch", "stale-while-revalidate", "background", "layered");

    // The strategies' own constants.
    private static final double LOCK_TTL = 3;
    private static final double EARLY_SHARE = 0.14;
    private static final double TIMER_SLACK = 0.5;

    private static final int STEPS = 32;

    /** The means for one cycle. */
    record Cycle(double length, double queries, double waiters) {

        static final Cycle NONE = new Cycle(0, 0, 0);

        Cycle plus(double chance, Cycle other) {
            return new Cycle(
                    length + chance * other.length, queries + chance * other.queries, waiters + chance * other.waiters);
        }
    }

    private final Workload workload;
    private final double rate;
    private final double query;
    private final double ttl;

    /** How many requests arrive while one query runs. */
    private final double joiners;

    /** @param rate requests per second for this key */
    Cycles(Workload workload, double rate) {
        this.workload = workload;
        this.rate = rate;
        this.query = seconds(workload.query());
        this.ttl = seconds(workload.ttl());
        this.joiners = rate * query;
    }

    Cycle of(String strategy) {
        return switch (strategy) {
            case "ttl", "single-flight", "lock" -> miss(strategy);
            case "xfetch" -> xfetch();
            case "stale-while-revalidate" -> stale(strategy);
            case "background" -> background();
            case "layered" -> layered();
            default -> throw new IllegalArgumentException("The model has no strategy " + strategy);
        };
    }

    /** How many queries a key that is not in the cache causes before the first of them lands. */
    double copiesWhenCold(String strategy) {
        int instances = workload.instances();
        return switch (strategy) {
            case "ttl", "xfetch" -> 1 + joiners;
            case "single-flight" -> 1 - (instances - 1) * expm1(-joiners / instances);
            case "layered" -> 1;
            // A query that outlasts its lock lets another start.
            default -> 1 + min(joiners, Math.floor(query / LOCK_TTL));
        };
    }

    /** The value expires, the next request misses, and it and its joiners wait. */
    private Cycle miss(String strategy) {
        double copies = copiesWhenCold(strategy);
        // Each copy stores its result and restarts the TTL. Under single-flight they start only until every
        // instance has one.
        double lastStart = strategy.equals("single-flight")
                ? min(lastOf(copies - 1), workload.instances() * Math.log(workload.instances()) / rate)
                : lastOf(copies - 1);
        return new Cycle(ttl + 1 / rate + query + lastStart, copies, 1 + joiners);
    }

    /** Requests wait only if none came during the whole stale window. */
    private Cycle stale(String strategy) {
        Cycle miss = miss(strategy);
        return new Cycle(miss.length(), miss.queries(), miss.waiters() * exp(-rate * seconds(workload.staleWindow())));
    }

    private Cycle xfetch() {
        double early = chanceOfVolunteer(ttl);
        Cycle cycle = Cycle.NONE.plus(1 - early, miss("xfetch"));
        for (int step = 0; step < STEPS; step++) {
            double left = lifeLeftAtFirstVolunteer(ttl, early * (step + 0.5) / STEPS);
            // While that query runs, others volunteer, and once the value has expired everyone misses.
            double volunteers = joiners * (exp(-max(0, left - query) / query) - exp(-left / query));
            double misses = rate * max(0, query - left);
            double others = volunteers + misses;
            cycle = cycle.plus(early / STEPS, new Cycle(ttl - left + query + lastOf(others), 1 + others, misses));
        }
        return cycle;
    }

    private Cycle layered() {
        double window = EARLY_SHARE * ttl;
        double early = chanceOfVolunteer(window);
        Cycle cycle = Cycle.NONE.plus(1 - early, stale("layered"));
        for (int step = 0; step < STEPS; step++) {
            double left = lifeLeftAtFirstVolunteer(window, early * (step + 0.5) / STEPS);
            cycle = cycle.plus(early / STEPS, new Cycle(ttl - left + query, 1, 0));
        }
        return cycle;
    }

    /** The timer refreshes a key that was read lately. Any other expires, and is loaded as under lock. */
    private Cycle background() {
        double period = ttl - min(2 * query + TIMER_SLACK, ttl / 2) + query;
        double idle = seconds(workload.idleTimeout());
        // A key is cold once it has gone unread for the idle timeout and its last value has run out.
        double coldLoads = rate * exp(-rate * (idle + ttl - period / 2));
        double refreshes = -expm1(-rate * idle) / period;
        double length = 1 / (refreshes + coldLoads);
        return new Cycle(length, copiesWhenCold("background"), coldLoads * length * (1 + joiners));
    }

    /** By the XFetch rule, a request volunteers with chance e^(-left / query). */
    private double chanceOfVolunteer(double window) {
        return -expm1(joiners * expm1(-window / query));
    }

    /** The life that is left at the moment by which someone has volunteered with this chance. */
    private double lifeLeftAtFirstVolunteer(double window, double chance) {
        return -query * Math.log(-Math.log1p(-chance) / joiners + exp(-window / query));
    }

    /** How far into a query the last of this many random arrivals comes. */
    private double lastOf(double arrivals) {
        return arrivals == 0 ? 0 : query * (1 + expm1(-arrivals) / arrivals);
    }
}
