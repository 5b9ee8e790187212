package corral.cache.spring.annotation;

import static org.assertj.core.api.Assertions.assertThat;

import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.time.LocalDate;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.reactivestreams.Publisher;
import org.springframework.cache.CacheManager;
import org.springframework.cache.annotation.EnableCaching;
import org.springframework.cache.concurrent.ConcurrentMapCacheManager;
import org.springframework.cache.interceptor.KeyGenerator;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;
import org.springframework.core.NestedExceptionUtils;
import reactor.core.publisher.Flux;

/** The same random calls give the same results, and run the methods as often, as on Spring's in-memory cache. */
class DifferentialTest {

    private static final List<String> IDS = Arrays.asList("a", "b", "c", "a1", "a, 1");

    private static final List<Method> METHODS = Arrays.stream(Catalogue.class.getDeclaredMethods())
            .filter(method -> Modifier.isPublic(method.getModifiers()) && method.getAnnotations().length > 0)
            .sorted(Comparator.comparing(Method::getName))
            .toList();

    @EnableCaching(proxyTargetClass = true)
    @Import(Catalogue.class)
    static class InMemory {

        @Bean
        CacheManager cacheManager() {
            return new ConcurrentMapCacheManager();
        }

        @Bean
        KeyGenerator byLength() {
            return new ShopApplication().byLength();
        }
    }

    @ParameterizedTest
    @ValueSource(longs = {1, 2, 3, 4})
    void corralAnswersAsSpringDoes(long seed) throws Exception {
        Fleet.Instance instance = Fleet.Kind.CORRAL.fleet().a;
        List.of("one", "two", "many", "objects", "lists")
                .forEach(name -> instance.cache(name).clear());
        Catalogue corral = instance.bean(Catalogue.class);
        corral.startOver();
        Random random = new Random(seed);
        int hits = 0;
        try (var context = new AnnotationConfigApplicationContext(InMemory.class)) {
            Catalogue spring = context.getBean(Catalogue.class);
            for (int step = 0; step < 2000; step++) {
                Method method = METHODS.get(random.nextInt(METHODS.size()));
                Object[] arguments = Arrays.stream(method.getParameterTypes())
                        .map(type -> argument(type, random))
                        .toArray();
                String call = "step %d, %s%s".formatted(step, method.getName(), Arrays.deepToString(arguments));
                int runsBefore = spring.runs();

                assertThat(outcome(method, corral, arguments)).as(call).isEqualTo(outcome(method, spring, arguments));
                assertThat(corral.runs()).as(call).isEqualTo(spring.runs());
                hits += spring.runs() == runsBefore ? 1 : 0;
            }
        }
        assertThat(hits).as("calls that were hits").isBetween(400, 1600);
    }

    private static Object argument(Class<?> type, Random random) {
        if (type == int.class) {
            return random.nextInt(3);
        } else if (type == LocalDate.class) {
            return LocalDate.ofEpochDay(random.nextInt(3));
        } else if (type == Catalogue.Sku.class) {
            return new Catalogue.Sku(IDS.get(random.nextInt(2)), random.nextInt(2));
        } else if (type == Catalogue.Filter.class) {
            Catalogue.Filter filter = new Catalogue.Filter();
            filter.id = IDS.get(random.nextInt(3));
            return filter;
        }
        return type == String.class
                ? IDS.get(random.nextInt(IDS.size()))
                : IDS.subList(0, random.nextInt(3)).toArray(String[]::new);
    }

    private static Object outcome(Method method, Catalogue catalogue, Object[] arguments) throws Exception {
        try {
            Object result = method.invoke(catalogue, arguments);
            if (result instanceof CompletableFuture<?> future) {
                return future.join();
            }
            return result instanceof Publisher<?> publisher
                    ? Flux.from(publisher).collectList().block()
                    : result;
        } catch (InvocationTargetException | RuntimeException thrown) {
            // Corral words its advice for a null key in its own way.
            return ("threw " + NestedExceptionUtils.getMostSpecificCause(thrown)).replaceFirst("(Null key).*", "$1");
        }
    }
}
