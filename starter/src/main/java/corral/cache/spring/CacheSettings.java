package corral.cache.spring;

import corral.cache.CacheProperties;
import corral.cache.InvalidSettingException;
import java.lang.reflect.RecordComponent;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.BeanInstantiationException;
import org.springframework.beans.BeanUtils;
import org.springframework.boot.context.properties.bind.Bindable;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.context.properties.bind.DataObjectPropertyName;
import org.springframework.boot.context.properties.source.ConfigurationPropertyName;
import org.springframework.boot.context.properties.source.ConfigurationPropertyName.Form;
import org.springframework.boot.context.properties.source.ConfigurationPropertySources;
import org.springframework.boot.context.properties.source.IterableConfigurationPropertySource;
import org.springframework.boot.context.properties.source.MapConfigurationPropertySource;
import org.springframework.core.env.Environment;
import org.springframework.core.env.SystemEnvironmentPropertySource;
import org.springframework.util.ReflectionUtils;

/** Makes {@link CacheProperties} from text: from the environment, from code, or from a live switch. */
public final class CacheSettings {

    private static final Map<String, RecordComponent> COMPONENTS = new LinkedHashMap<>();

    static {
        for (RecordComponent component : CacheProperties.class.getRecordComponents()) {
            COMPONENTS.put(DataObjectPropertyName.toDashedForm(component.getName()), component);
        }
    }

    /** Binding takes milliseconds, and an application may have thousands of caches, so it is done once. */
    private static final CacheProperties DEFAULTS =
            new Binder(new MapConfigurationPropertySource()).bindOrCreate("", CacheProperties.class);

    private CacheSettings() {}

    public static Set<String> names() {
        return COMPONENTS.keySet();
    }

    /** The starter's defaults, with these settings changed. */
    public static CacheProperties of(Map<String, String> settings) {
        return with(DEFAULTS, settings);
    }

    public static CacheProperties with(CacheProperties properties, Map<String, String> settings) {
        Map<String, @Nullable Object> values = new LinkedHashMap<>();
        COMPONENTS.forEach((name, component) ->
                values.put(name, ReflectionUtils.invokeMethod(component.getAccessor(), properties)));
        settings.forEach((name, text) -> {
            RecordComponent component = Objects.requireNonNull(COMPONENTS.get(name), () -> name + " is not a setting.");
            values.put(name, SettingText.read(name, text, component.getType()));
        });
        try {
            return BeanUtils.instantiateClass(
                    BeanUtils.getResolvableConstructor(CacheProperties.class),
                    values.values().toArray());
        } catch (BeanInstantiationException e) {
            throw e.getCause() instanceof InvalidSettingException invalid ? invalid : e;
        }
    }

    /** Takes each setting from the first prefix that has it, else from the defaults, else from the starter's. */
    public static CacheProperties read(Environment environment, List<String> prefixes, Map<String, String> defaults) {
        Map<String, String> settings = new HashMap<>(defaults);
        Binder binder = Binder.get(environment);
        for (String name : names()) {
            prefixes.stream()
                    .flatMap(prefix -> Stream.ofNullable(text(binder, prefix + "." + name)))
                    .findFirst()
                    .ifPresent(text -> settings.put(name, text));
        }
        try {
            return of(settings);
        } catch (InvalidSettingException e) {
            throw e.named(fullName(environment, prefixes, e.name()));
        }
    }

    /** The name under which the setting was given, or else the first under which it could be. */
    static String fullName(Environment environment, List<String> prefixes, String name) {
        return prefixes.stream()
                .map(prefix -> prefix + "." + name)
                .filter(candidate -> text(environment, candidate) != null)
                .findFirst()
                .orElse(prefixes.get(0) + "." + name);
    }

    public static @Nullable String text(Environment environment, String name) {
        return text(Binder.get(environment), name);
    }

    private static @Nullable String text(Binder binder, String name) {
        return binder.bind(ConfigurationPropertyName.adapt(name, '.'), Bindable.of(String.class))
                .orElse(null);
    }

    /**
     * Throws if a setting under the root is misspelt or wrongly indented, which Spring would ignore in silence.
     *
     * @param isPlace whether settings belong directly under this name
     * @param places those places, in words
     */
    public static void checkNames(
            Environment environment,
            String root,
            Predicate<ConfigurationPropertyName> isPlace,
            String places,
            Collection<String> settings) {
        for (ConfigurationPropertyName name : namesUnder(environment, root)) {
            ConfigurationPropertyName whole =
                    name.isNumericIndex(name.getNumberOfElements() - 1) ? name.getParent() : name;
            String last = whole.getLastElement(Form.UNIFORM);
            Optional<String> setting = settings.stream()
                    .filter(known -> known.replace("-", "").equals(last))
                    .findAny();
            if (setting.isPresent() && !isPlace.test(whole.getParent())) {
                throw new InvalidSettingException(
                        name.toString(),
                        "is in the wrong place. Indent %s directly under %s.".formatted(setting.get(), places));
            }
            if (setting.isEmpty() && isPlace.test(whole.getParent())) {
                throw new InvalidSettingException(
                        name.toString(), "is not a setting. Use one of %s.".formatted(String.join(", ", settings)));
            }
        }
    }

    /** Leaves out environment variables, whose names are ambiguous and may be meant for another program. */
    static List<ConfigurationPropertyName> namesUnder(Environment environment, String root) {
        return namesUnder(environment, root, source -> !(source instanceof SystemEnvironmentPropertySource))
                .toList();
    }

    static Stream<ConfigurationPropertyName> namesWithVariablesUnder(Environment environment, String root) {
        return namesUnder(environment, root, source -> true);
    }

    private static Stream<ConfigurationPropertyName> namesUnder(
            Environment environment, String root, Predicate<@Nullable Object> isWanted) {
        ConfigurationPropertyName ancestor = ConfigurationPropertyName.of(root);
        return StreamSupport.stream(
                        ConfigurationPropertySources.get(environment).spliterator(), false)
                .filter(source -> isWanted.test(source.getUnderlyingSource()))
                .flatMap(source ->
                        source instanceof IterableConfigurationPropertySource names ? names.stream() : Stream.empty())
                .filter(ancestor::isAncestorOf);
    }
}
