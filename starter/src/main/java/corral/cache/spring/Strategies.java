package corral.cache.spring;

import corral.cache.Strategy;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import org.springframework.beans.factory.BeanFactoryUtils;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.beans.factory.support.BeanDefinitionRegistry;
import org.springframework.beans.factory.support.RootBeanDefinition;
import org.springframework.context.annotation.ClassPathScanningCandidateComponentProvider;
import org.springframework.context.annotation.ImportBeanDefinitionRegistrar;
import org.springframework.core.type.AnnotationMetadata;
import org.springframework.core.type.filter.AssignableTypeFilter;

/**
 * Makes a bean of each class in {@code corral.cache.strategy}, so that there is no list to edit. For a native image
 * Spring does this at build time, and nothing scans the class path when the image starts.
 */
final class Strategies implements ImportBeanDefinitionRegistrar {

    private static final String PACKAGE = "corral.cache.strategy";

    @Override
    public void registerBeanDefinitions(AnnotationMetadata importer, BeanDefinitionRegistry registry) {
        var scanner = new ClassPathScanningCandidateComponentProvider(false);
        scanner.addIncludeFilter(new AssignableTypeFilter(Strategy.class));
        for (BeanDefinition found : scanner.findCandidateComponents(PACKAGE)) {
            // Under its full name, and not for injection, so that it clashes with none of the host's beans.
            String name = Objects.requireNonNull(found.getBeanClassName());
            RootBeanDefinition strategy = new RootBeanDefinition(name);
            strategy.setAutowireCandidate(false);
            if (!registry.containsBeanDefinition(name)) {
                registry.registerBeanDefinition(name, strategy);
            }
        }
    }

    /** In the order of their names. A bean of the host's replaces a built-in strategy that has the same name. */
    static List<Strategy> in(ListableBeanFactory beans) {
        Map<String, Strategy> byName = new TreeMap<>();
        BeanFactoryUtils.beansOfTypeIncludingAncestors(beans, Strategy.class)
                .forEach((bean, strategy) -> byName.merge(
                        strategy.name(), strategy, (earlier, same) -> bean.startsWith(PACKAGE) ? earlier : same));
        return List.copyOf(byName.values());
    }
}
