package corral.cache.spring;

import corral.cache.InvalidSettingException;
import org.springframework.boot.diagnostics.AbstractFailureAnalyzer;
import org.springframework.boot.diagnostics.FailureAnalysis;

/** Says in two lines, in place of a stack trace, which setting stopped start-up and what to type. */
class SettingFailures extends AbstractFailureAnalyzer<InvalidSettingException> {

    @Override
    protected FailureAnalysis analyze(Throwable failure, InvalidSettingException cause) {
        return new FailureAnalysis(cause.getMessage(), "Correct it in application.yml, or wherever you set it.", cause);
    }
}
