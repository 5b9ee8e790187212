package corral.cache.spring;

import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;
import org.springframework.boot.context.properties.source.ConfigurationPropertyName;
import org.springframework.boot.context.properties.source.ConfigurationPropertyName.Form;
import org.springframework.boot.context.properties.source.ConfigurationPropertySources;
import org.springframework.boot.context.properties.source.IterableConfigurationPropertySource;
import org.springframework.core.env.Environment;
import org.springframework.core.env.SystemEnvironmentPropertySource;

/** Finds a setting that is misspelt or wrongly indented, which Spring would ignore in silence. */
public final class SettingNames {

    /** Its message names the setting, and says where it belongs. */
    public static final class UnknownSettingException extends IllegalArgumentException {
        UnknownSettingException(String message) {
            super(message);
        }
    }

    private SettingNames() {}

    /**
     * Throws if a name under the root ends in a setting's name but is not in a place for settings, or is in such a
     * place but is no setting.
     *
     * @param isPlace whether settings belong directly under this name
     * @param places those places, in words
     */
    public static void check(
            Environment environment,
            String root,
            Predicate<ConfigurationPropertyName> isPlace,
            String places,
            Collection<String> settings) {
        for (ConfigurationPropertyName name : under(environment, root)) {
            ConfigurationPropertyName whole =
                    name.isNumericIndex(name.getNumberOfElements() - 1) ? name.getParent() : name;
            String last = whole.getLastElement(Form.UNIFORM);
            Optional<String> setting = settings.stream()
                    .filter(known -> known.replace("-", "").equals(last))
                    .findAny();
            if (setting.isPresent() && !isPlace.test(whole.getParent())) {
                throw new UnknownSettingException("%s is in the wrong place. Indent %s directly under %s."
                        .formatted(name, setting.get(), places));
            }
            if (setting.isEmpty() && isPlace.test(whole.getParent())) {
                throw new UnknownSettingException(
                        "%s is not a setting. Use one of %s.".formatted(name, String.join(", ", settings)));
            }
        }
    }

    /** Leaves out environment variables, whose names are ambiguous and may be meant for another program. */
    static List<ConfigurationPropertyName> under(Environment environment, String root) {
        ConfigurationPropertyName ancestor = ConfigurationPropertyName.of(root);
        return StreamSupport.stream(
                        ConfigurationPropertySources.get(environment).spliterator(), false)
                .filter(source -> !(source.getUnderlyingSource() instanceof SystemEnvironmentPropertySource))
                .flatMap(source ->
                        source instanceof IterableConfigurationPropertySource names ? names.stream() : Stream.empty())
                .filter(ancestor::isAncestorOf)
                .toList();
    }
}
