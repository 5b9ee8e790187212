package corral.cache.spring;

import corral.cache.InvalidSettingException;
import corral.cache.spring.SettingNames.UnknownSettingException;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.diagnostics.AbstractFailureAnalyzer;
import org.springframework.boot.diagnostics.FailureAnalysis;

/** Says in two lines, in place of a stack trace, which setting stopped start-up and what to type. */
class SettingFailures extends AbstractFailureAnalyzer<InvalidSettingException> {

    @Override
    public @Nullable FailureAnalysis analyze(Throwable failure) {
        UnknownSettingException unknown = findCause(failure, UnknownSettingException.class);
        return unknown == null ? super.analyze(failure) : analysisOf(unknown);
    }

    @Override
    protected FailureAnalysis analyze(Throwable failure, InvalidSettingException cause) {
        return analysisOf(cause);
    }

    private static FailureAnalysis analysisOf(Throwable cause) {
        return new FailureAnalysis(cause.getMessage(), "Correct it in application.yml, or wherever you set it.", cause);
    }
}
