package corral.cache.spring;

import corral.cache.Strategy;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import org.springframework.beans.BeanUtils;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.context.annotation.ClassPathScanningCandidateComponentProvider;
import org.springframework.core.type.filter.AssignableTypeFilter;
import org.springframework.util.ClassUtils;

/** Finds the strategies without a list to edit, and without adding beans whose names might clash with the host's. */
public final class Strategies {

    private Strategies() {}

    /** Those in {@code corral.cache.strategy} and these others, in the order of their names. */
    public static List<Strategy> find(List<Strategy> others) {
        var scanner = new ClassPathScanningCandidateComponentProvider(false);
        scanner.addIncludeFilter(new AssignableTypeFilter(Strategy.class));
        Map<String, Strategy> byName = new TreeMap<>();
        for (BeanDefinition found : scanner.findCandidateComponents("corral.cache.strategy")) {
            Class<?> type = ClassUtils.resolveClassName(Objects.requireNonNull(found.getBeanClassName()), null);
            Strategy strategy = BeanUtils.instantiateClass(type, Strategy.class);
            byName.put(strategy.name(), strategy);
        }
        others.forEach(strategy -> byName.put(strategy.name(), strategy));
        return List.copyOf(byName.values());
    }
}
