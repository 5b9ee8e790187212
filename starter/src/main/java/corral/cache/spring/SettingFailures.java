package corral.cache.spring;

import corral.cache.InvalidSettingException;
import corral.cache.UnsupportedVersionException;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.diagnostics.AbstractFailureAnalyzer;
import org.springframework.boot.diagnostics.FailureAnalysis;

/** Says in two lines, in place of a stack trace, which setting or version stopped start-up and what to do. */
class SettingFailures extends AbstractFailureAnalyzer<Throwable> {

    @Override
    protected @Nullable FailureAnalysis analyze(Throwable failure, Throwable same) {
        Throwable setting = findCause(failure, InvalidSettingException.class);
        if (setting != null) {
            return new FailureAnalysis(
                    setting.getMessage(), "Correct it in application.yml, or wherever you set it.", setting);
        }
        Throwable version = findCause(failure, UnsupportedVersionException.class);
        return version == null
                ? null
                : new FailureAnalysis(
                        version.getMessage(), "Change that version, or set corral.enabled=false.", version);
    }
}
