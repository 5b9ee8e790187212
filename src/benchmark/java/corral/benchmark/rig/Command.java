package corral.benchmark.rig;

import static com.google.common.base.Preconditions.checkState;

import corral.support.Child;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** What a short program printed. */
public record Command(String output) {
    /** Runs it to its end, and throws if it fails. */
    public static Command run(String... command) {
        try (Child child = new Child(Child.scratchFolder(), List.of(command))) {
            checkState(child.awaitExit() == 0, "%s failed: %s", command[0], child.log());
            return new Command(child.log());
        }
    }

    /** The first group of the pattern's first match. */
    public String find(String pattern) {
        Matcher matcher = Pattern.compile(pattern).matcher(output);
        checkState(matcher.find(), "Expected %s in: %s", pattern, output);
        return matcher.group(1);
    }
}
