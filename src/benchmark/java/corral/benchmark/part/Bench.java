package corral.benchmark.part;

import corral.benchmark.report.Report;
import corral.benchmark.rig.Fleet;
import corral.benchmark.rig.Servers;
import java.nio.file.Path;
import java.util.Optional;

/**
 * What a part is given.
 *
 * @param recording where Java Flight Recorder's profile of Corral goes, if one is wanted
 */
public record Bench(Servers servers, Form form, Report report, Optional<Path> recording) {
    void profile(Fleet corral, Runnable work) {
        recording.ifPresentOrElse(file -> corral.profile(file, work), work);
    }
}
