package corral.cache.spring;

import corral.cache.CacheProperties;
import corral.cache.InvalidSettingException;
import java.lang.reflect.RecordComponent;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.bind.BindException;
import org.springframework.boot.context.properties.bind.Bindable;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.context.properties.bind.DataObjectPropertyName;
import org.springframework.boot.context.properties.source.ConfigurationPropertyName;
import org.springframework.boot.context.properties.source.MapConfigurationPropertySource;
import org.springframework.core.NestedExceptionUtils;
import org.springframework.core.env.Environment;
import org.springframework.util.ReflectionUtils;

/** Makes {@link CacheProperties} from text: from the environment, from code, or from a live switch. */
public final class CacheSettings {

    private static final Map<String, RecordComponent> COMPONENTS = new LinkedHashMap<>();

    static {
        for (RecordComponent component : CacheProperties.class.getRecordComponents()) {
            COMPONENTS.put(DataObjectPropertyName.toDashedForm(component.getName()), component);
        }
    }

    private CacheSettings() {}

    public static Set<String> names() {
        return COMPONENTS.keySet();
    }

    /** The starter's defaults, with these settings changed. */
    public static CacheProperties of(Map<String, String> settings) {
        return bind(new HashMap<>(), settings);
    }

    public static CacheProperties with(CacheProperties properties, Map<String, String> settings) {
        Map<String, Object> values = new HashMap<>();
        COMPONENTS.forEach((name, component) -> {
            Object value = ReflectionUtils.invokeMethod(component.getAccessor(), properties);
            if (value != null) {
                values.put(name, value);
            }
        });
        return bind(values, settings);
    }

    /** Takes each setting from the first prefix that has it, else from the defaults, else from the starter's. */
    public static CacheProperties read(Environment environment, List<String> prefixes, Map<String, String> defaults) {
        Map<String, String> settings = new HashMap<>(defaults);
        for (String name : names()) {
            String text = text(environment, fullName(environment, prefixes, name));
            if (text != null) {
                settings.put(name, text);
            }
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
        return Binder.get(environment)
                .bind(ConfigurationPropertyName.adapt(name, '.'), Bindable.of(String.class))
                .orElse(null);
    }

    private static CacheProperties bind(Map<String, Object> values, Map<String, String> settings) {
        settings.forEach((name, text) -> values.put(
                name,
                SettingText.read(
                        name,
                        text,
                        Objects.requireNonNull(COMPONENTS.get(name), () -> name + " is not a setting.")
                                .getType())));
        try {
            return new Binder(new MapConfigurationPropertySource(values)).bindOrCreate("", CacheProperties.class);
        } catch (BindException e) {
            throw NestedExceptionUtils.getMostSpecificCause(e) instanceof InvalidSettingException invalid ? invalid : e;
        }
    }
}
