package corral.cache.promises;

import static org.assertj.core.api.Assertions.assertThat;

import corral.cache.internal.ChangeLog;
import corral.cache.internal.ChangeLog.Position;
import corral.cache.internal.ChangeLog.Renewal;
import corral.cache.internal.Membership;
import corral.support.Eventually;
import corral.support.TestScheduler;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import org.junit.jupiter.api.Test;

class JoiningTest {

    private final Map<Position, CompletableFuture<Renewal>> renewals = new ConcurrentHashMap<>();

    /** Its first ping comes back at once, which makes an instance want a term. */
    private final class QuickPings implements ChangeLog {
        private Subscriber subscriber;

        @Override
        public String me() {
            return "me";
        }

        @Override
        public void subscribe(Subscriber listener) {
            subscriber = listener;
        }

        @Override
        public void ping(long number) {
            subscriber.pinged(number);
        }

        @Override
        public CompletableFuture<Renewal> renew(Position applied, boolean wantsTerm, Duration longestLife) {
            return renewals.computeIfAbsent(applied, absent -> new CompletableFuture<>());
        }

        @Override
        public void acknowledge(String writer, Position applied) {}

        @Override
        public CompletableFuture<?> leave() {
            return CompletableFuture.completedFuture(true);
        }

        @Override
        public boolean isAbsent() {
            return false;
        }
    }

    @Test
    void promise13NoRenewalOvertakesANewInstancesFirst() {
        try (TestScheduler clock = new TestScheduler(Duration.ZERO)) {
            clock.stopSweeping();
            var joining = CompletableFuture.runAsync(new Membership(new QuickPings(), clock)::join);
            Position end = new Position(7, 100);

            Eventually.until(() -> renewals.get(Position.END), Objects::nonNull)
                    .complete(new Renewal(1000, 7, 1, List.of(), end, true, Map.of()));

            assertThat(joining).succeedsWithin(Duration.ofSeconds(10));
            assertThat(renewals).containsOnlyKeys(Position.END, end);
        }
    }
}
