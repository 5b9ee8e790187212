package corral.benchmark;

import static com.google.common.base.Preconditions.checkArgument;

import com.google.common.base.CharMatcher;
import com.google.common.base.Splitter;
import com.google.common.primitives.Longs;
import corral.benchmark.part.Form;
import corral.benchmark.part.Part;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.concurrent.ThreadLocalRandom;

/** What {@code -Drun} asks for. */
sealed interface Options {
    String USAGE = """
            -Drun takes words, separated by commas:
              short or full, and any of %s
              jfr, for a profile of Corral in each part from calls to scale
              soak, and if you like minutes=30 and seed=1, and freshness for its last part alone""".formatted(List.of(Part.values()));

    record Measure(Form form, Set<Part> parts, boolean profile) implements Options {}

    record Endure(Duration length, long seed, boolean onlyFreshness) implements Options {}

    static Options parse(String... args) {
        List<String> words = new ArrayList<>(Splitter.on(CharMatcher.anyOf(", "))
                .omitEmptyStrings()
                .splitToList(String.join(",", args).toLowerCase(Locale.ROOT)));
        Options options = words.remove("soak") ? endure(words) : measure(words);
        checkArgument(words.isEmpty(), "Cannot use %s here.", words);
        return options;
    }

    /** Takes the words that it knows out of the list. */
    private static Measure measure(List<String> words) {
        boolean full = !words.remove("short") && words.remove("full");
        Set<Part> parts = EnumSet.allOf(Part.class);
        parts.removeIf(part -> !words.remove(part.toString()));
        // For time, the short form runs these only when they are named.
        Set<Part> usual = full
                ? EnumSet.allOf(Part.class)
                : EnumSet.complementOf(EnumSet.of(Part.EVICT, Part.BATCHES, Part.SCALE));
        return new Measure(full ? Form.FULL : Form.SHORT, parts.isEmpty() ? usual : parts, words.remove("jfr"));
    }

    private static Endure endure(List<String> words) {
        long minutes = number(words, "minutes", 30);
        checkArgument(minutes >= 1 && minutes <= 1440, "minutes must be from 1 to 1440, not %s.", minutes);
        return new Endure(
                Duration.ofMinutes(minutes),
                number(words, "seed", ThreadLocalRandom.current().nextInt(1_000_000)),
                words.remove("freshness"));
    }

    private static long number(List<String> words, String name, long otherwise) {
        for (String word : words) {
            if (word.startsWith(name + "=")) {
                Long number = Longs.tryParse(word.substring(name.length() + 1));
                checkArgument(number != null, "%s needs a whole number.", word);
                words.remove(word);
                return number;
            }
        }
        return otherwise;
    }
}
