package corral.prices;

import com.google.common.base.CharMatcher;
import java.util.Map;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.boot.actuate.endpoint.EndpointId;
import org.springframework.boot.actuate.endpoint.OperationType;
import org.springframework.boot.actuate.endpoint.invoke.OperationInvoker;
import org.springframework.boot.actuate.endpoint.invoke.OperationInvokerAdvisor;
import org.springframework.boot.actuate.endpoint.invoke.OperationParameters;
import org.springframework.stereotype.Component;
import org.springframework.web.context.request.RequestContextHolder;
import org.springframework.web.context.request.ServletRequestAttributes;

/** The management port has no login, so the log is the only record of who switched what. */
@Component
class SwitchLog implements OperationInvokerAdvisor {

    private static final Logger log = LoggerFactory.getLogger(SwitchLog.class);
    private static final EndpointId FAULTS = EndpointId.of("faults");
    private static final CharMatcher PRINTABLE = CharMatcher.inRange(' ', '~');

    /** Where the present request came from. */
    static String who() {
        return RequestContextHolder.getRequestAttributes() instanceof ServletRequestAttributes web
                ? web.getRequest().getRemoteAddr()
                : "JMX";
    }

    /** Logs the demo's fault switches, once they have been accepted. */
    @Override
    public OperationInvoker apply(
            EndpointId endpoint, OperationType type, OperationParameters parameters, OperationInvoker invoker) {
        if (!endpoint.equals(FAULTS) || type == OperationType.READ) {
            return invoker;
        }
        return context -> {
            Object result = invoker.invoke(context);
            Map<String, Object> given = context.getArguments();
            String what = type == OperationType.DELETE
                    ? "the faults off"
                    : "the fault %s on for %s".formatted(given.get("fault"), given.get("duration"));
            log.info("{} switched {}", who(), PRINTABLE.retainFrom(what));
            return result;
        };
    }
}
