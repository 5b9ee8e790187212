package corral;

import corral.web.BodyLimitFilter;
import corral.web.ConnectionLimit;
import corral.web.ProblemValve;
import jakarta.servlet.Filter;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import org.apache.catalina.core.StandardHost;
import org.apache.coyote.ContinueResponseTiming;
import org.springframework.boot.actuate.autoconfigure.web.ManagementContextConfiguration;
import org.springframework.boot.actuate.autoconfigure.web.ManagementContextType;
import org.springframework.boot.tomcat.TomcatWebServerFactory;
import org.springframework.boot.web.server.WebServerFactoryCustomizer;
import org.springframework.boot.web.servlet.FilterRegistrationBean;
import org.springframework.context.annotation.Bean;
import org.springframework.http.HttpHeaders;
import org.springframework.web.filter.UrlHandlerFilter;

/** What both ports do with an odd request. The management port has its own Tomcat, and loads this again. */
@ManagementContextConfiguration(value = ManagementContextType.CHILD, proxyBeanMethods = false)
class WebConfiguration {

    @Bean
    Filter bodyLimitFilter() {
        return new BodyLimitFilter();
    }

    @Bean
    WebServerFactoryCustomizer<TomcatWebServerFactory> connectionLimits() {
        return factory -> {
            factory.setProtocol(ConnectionLimit.Protocol.class.getName());
            factory.addConnectorCustomizers(connector -> {
                ConnectionLimit.Protocol http = (ConnectionLimit.Protocol) connector.getProtocolHandler();
                // A client that asks before it sends a body is then refused before it sends it.
                http.setContinueResponseTiming(ContinueResponseTiming.ON_REQUEST_BODY_READ.toString());
                http.setDisableUploadTimeout(false);
                http.setConnectionUploadTimeout((int) BodyLimitFilter.TIMEOUT.toMillis());
            });
        };
    }

    /** Varnish keeps a 200 that says nothing about caching for two minutes. */
    @Bean
    FilterRegistrationBean<Filter> uncachedProbesFilter() {
        FilterRegistrationBean<Filter> filter = new FilterRegistrationBean<>((request, response, chain) -> {
            ((HttpServletResponse) response).setHeader(HttpHeaders.CACHE_CONTROL, "no-store");
            chain.doFilter(request, response);
        });
        filter.addUrlPatterns("/livez/*", "/readyz/*");
        return filter;
    }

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
    WebServerFactoryCustomizer<TomcatWebServerFactory> problemsFromTomcat() {
        return factory -> factory.addContextCustomizers(
                context -> ((StandardHost) context.getParent()).setErrorReportValveClass(ProblemValve.class.getName()));
    }
}
