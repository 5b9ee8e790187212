package corral.cache.spring;

import corral.cache.UnsupportedVersionException;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.SpringBootVersion;
import org.springframework.boot.autoconfigure.AutoConfigurationImportFilter;
import org.springframework.boot.autoconfigure.AutoConfigurationMetadata;
import org.springframework.context.EnvironmentAware;
import org.springframework.core.env.Environment;

/** Lets one artifact serve Spring Boot 3.5 to 4.2, and refuses any other version before its classes are missed. */
final class BootVersions implements AutoConfigurationImportFilter, EnvironmentAware {

    private boolean enabled = true;

    static void check(String version) {
        if (!version.matches("(3\\.5|4\\.[012])\\..*")) {
            throw new UnsupportedVersionException(
                    "Corral runs on Spring Boot 3.5, 4.0, 4.1 and 4.2, and this application has %s."
                            .formatted(version));
        }
    }

    @Override
    public void setEnvironment(Environment environment) {
        enabled = !environment.getProperty("corral.enabled", "").strip().equalsIgnoreCase("false");
    }

    /** The starter brings Boot 4's cache module. Boot 3 has its own cache support, so it is told to skip that module. */
    @Override
    public boolean[] match(@Nullable String[] configurations, AutoConfigurationMetadata metadata) {
        String version = SpringBootVersion.getVersion();
        boolean[] matches = new boolean[configurations.length];
        for (int i = 0; i < matches.length; i++) {
            String name = String.valueOf(configurations[i]);
            if (enabled && name.equals("corral.cache.spring.CorralAutoConfiguration")) {
                check(version);
            }
            matches[i] = !(version.startsWith("3.") && name.startsWith("org.springframework.boot.cache."));
        }
        return matches;
    }
}
