package corral.lab;

import com.google.common.collect.EvictingQueue;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Component;

/** The faults and outages that the charts mark. */
@Component
class Marks {

    private static final int KEPT = 200;

    /** @param to null while it lasts */
    record Mark(String label, Instant from, @Nullable Instant to) {}

    private final Queue<Mark> ended = EvictingQueue.create(KEPT);
    private final Map<String, Instant> lasting = new HashMap<>();

    synchronized void moment(String label) {
        Instant now = Instant.now();
        ended.add(new Mark(label, now, now));
    }

    /** Starts or ends the stretch with this label. Saying the same again changes nothing. */
    synchronized void stretch(String label, boolean on) {
        if (on) {
            lasting.putIfAbsent(label, Instant.now());
        } else if (lasting.containsKey(label)) {
            ended.add(new Mark(label, lasting.remove(label), Instant.now()));
        }
    }

    synchronized List<Mark> since(Instant start) {
        List<Mark> marks = new ArrayList<>(ended);
        lasting.forEach((label, from) -> marks.add(new Mark(label, from, null)));
        marks.removeIf(mark -> mark.to() != null && mark.to().isBefore(start));
        marks.sort(Comparator.comparing(Mark::from));
        return marks;
    }
}
