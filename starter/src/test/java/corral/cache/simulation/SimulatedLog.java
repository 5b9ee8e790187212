package corral.cache.simulation;

import corral.cache.internal.Change;
import corral.cache.internal.Change.Kind;
import corral.cache.internal.ChangeLog.Logged;
import corral.cache.internal.ChangeLog.Member;
import corral.cache.internal.ChangeLog.Position;
import corral.cache.internal.ChangeLog.Receipt;
import corral.cache.internal.ChangeLog.Renewal;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.LongSupplier;

/** What log.lua and renew.lua do, in memory. Its pages and its length are small, so that their limits are met. */
final class SimulatedLog {

    private static final long TERM = 850_000;
    private static final int PAGE = 5;
    private static final long KEPT_FOR = 3_000_000;

    private final LongSupplier clock;
    private final List<Logged> log = new ArrayList<>();
    private final Map<String, Member> members = new TreeMap<>();

    /** Zero if it has been lost. */
    private long epoch;

    long invalidatedAt;
    long markedAt;
    final Map<String, Long> tags = new TreeMap<>();

    SimulatedLog(LongSupplier clock) {
        this.clock = clock;
    }

    /** A replica that lags, for when it is promoted. It is another server, so its epoch no longer counts. */
    SimulatedLog replica() {
        SimulatedLog copy = new SimulatedLog(clock);
        copy.log.addAll(log);
        copy.invalidatedAt = invalidatedAt;
        copy.markedAt = markedAt;
        copy.tags.putAll(tags);
        return copy;
    }

    void loseOneKey(int which) {
        switch (which) {
            case 0 -> log.clear();
            case 1 -> members.clear();
            default -> {
                epoch = 0;
                invalidatedAt = 0;
                markedAt = 0;
                tags.clear();
            }
        }
    }

    long epoch() {
        return epoch;
    }

    long end() {
        return log.isEmpty() ? 0 : log.get(log.size() - 1).index();
    }

    /** Returns the place of the last change. */
    Position open() {
        if (epoch == 0 || log.isEmpty() || members.isEmpty()) {
            epoch = clock.getAsLong();
            add(new Change(Kind.MARKED, null, 0));
            members.clear();
            members.put("forgotten", new Member(epoch + TERM, 0));
        }
        return new Position(epoch, end());
    }

    Receipt append(Change change) {
        open();
        add(change);
        return new Receipt(new Position(epoch, end()), serving());
    }

    Renewal renew(String member, Position applied, boolean wantsTerm) {
        open();
        long now = clock.getAsLong();
        long from = applied.equals(Position.END)
                ? end()
                : log.stream().anyMatch(logged -> logged.index() == applied.index()) ? applied.index() : 0;
        List<Logged> page =
                log.stream().filter(logged -> logged.index() > from).limit(PAGE).toList();
        boolean complete = page.size() < PAGE;
        List<Logged> changes = new ArrayList<>();
        if (applied.epoch() != epoch || from == 0) {
            tags.forEach(
                    (name, at) -> changes.add(new Logged(Logged.EARLIER, "", new Change(Kind.TAG_EVICTED, name, at))));
        }
        changes.addAll(page);
        Renewal renewal = new Renewal(
                now,
                epoch,
                log.get(0).index(),
                changes,
                new Position(epoch, complete ? end() : page.get(PAGE - 1).index()),
                complete,
                serving());
        long termEnd = wantsTerm
                ? now + TERM
                : members.getOrDefault(member, new Member(0, 0)).termEnd();
        members.put(member, new Member(termEnd, from));
        long last = end();
        log.removeIf(logged -> logged.index() < Math.min(from == 0 ? 0 : last, now - KEPT_FOR));
        return renewal;
    }

    void leave(String member) {
        members.remove(member);
    }

    private void add(Change change) {
        log.add(new Logged(Math.max(clock.getAsLong(), end() + 1), "", change));
    }

    private Map<String, Member> serving() {
        Map<String, Member> serving = new TreeMap<>(members);
        serving.values().removeIf(member -> member.termEnd() <= clock.getAsLong());
        return serving;
    }
}
