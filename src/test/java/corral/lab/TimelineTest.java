package corral.lab;

import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import corral.lab.load.Response;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;

class TimelineTest {

    private static final Instant START = Instant.parse("2027-01-01T00:00:00Z");

    private final Timeline timeline =
            new Timeline(new LabProperties(null, List.of(), List.of(), 1, ofSeconds(10), null, null, ""));

    @Test
    void aRequestWithNoAnswerFailsByItsDeadlineUnderTheStrategyThatItWasDueUnder() {
        timeline.recordFleet(START.minusSeconds(5), Set.of("ttl"), false);
        timeline.at(START).requestDue();
        timeline.recordFleet(START.plusSeconds(3), Set.of("layered"), false);

        assertThat(firstSecondAfter(5))
                .returns(1L, Sample::pending)
                .returns(0L, Sample::errors)
                .returns("ttl", Sample::strategy);
        assertThat(firstSecondAfter(11))
                .returns(0L, Sample::pending)
                .returns(1L, Sample::errors)
                .returns(10_000.0, Sample::p99Millis)
                .returns("ttl", Sample::strategy);
    }

    @Test
    void aRequestThatCouldNotBeSentIsNotDrawnAsAQuickOne() {
        timeline.at(START).requestDue();
        timeline.at(START).requestEnded(new Response("/", 0, Duration.ZERO, Response.NOT_SENT, "", Duration.ZERO, ""));

        assertThat(firstSecondAfter(1)).returns(1L, Sample::errors).returns(10_000.0, Sample::p99Millis);
    }

    @Test
    void aSecondWithASwitchInItNamesBothStrategies() {
        timeline.recordFleet(START.minusSeconds(5), Set.of("ttl"), false);
        timeline.recordFleet(START.plusMillis(500), Set.of("layered"), false);
        timeline.at(START).requestDue();

        assertThat(firstSecondAfter(1).strategy()).isEqualTo("layered+ttl");
    }

    private Sample firstSecondAfter(int seconds) {
        return timeline.between(START, START.plusSeconds(seconds)).get(0);
    }
}
