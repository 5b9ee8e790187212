package corral;

import jakarta.servlet.Filter;
import jakarta.servlet.http.HttpServletRequest;
import org.apache.catalina.core.StandardHost;
import org.springframework.boot.actuate.autoconfigure.web.ManagementContextConfiguration;
import org.springframework.boot.actuate.autoconfigure.web.ManagementContextType;
import org.springframework.boot.tomcat.ConfigurableTomcatWebServerFactory;
import org.springframework.boot.web.server.WebServerFactoryCustomizer;
import org.springframework.context.annotation.Bean;
import org.springframework.web.filter.UrlHandlerFilter;

/** What both ports do with an odd request. The management port has its own Tomcat, and loads this again. */
@ManagementContextConfiguration(value = ManagementContextType.CHILD, proxyBeanMethods = false)
class WebConfiguration {

    /** Spring's filter parses every path that it sees, so it sees only those that need it. */
    @Bean
    Filter trailingSlashFilter() {
        Filter trim =
                UrlHandlerFilter.trailingSlashHandler("/*/**").wrapRequest().build();
        return (request, response, chain) -> {
            if (request instanceof HttpServletRequest http
                    && http.getRequestURI().endsWith("/")) {
                trim.doFilter(request, response, chain);
            } else {
                chain.doFilter(request, response);
            }
        };
    }

    /** The host adds this valve when it starts, so it comes after Boot's HTML one and sees an error first. */
    @Bean
    WebServerFactoryCustomizer<ConfigurableTomcatWebServerFactory> problemsFromTomcat() {
        return factory -> factory.addContextCustomizers(
                context -> ((StandardHost) context.getParent()).setErrorReportValveClass(ProblemValve.class.getName()));
    }
}
