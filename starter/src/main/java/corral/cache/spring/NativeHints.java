package corral.cache.spring;

import static org.springframework.aot.hint.MemberCategory.INVOKE_DECLARED_CONSTRUCTORS;
import static org.springframework.aot.hint.MemberCategory.INVOKE_PUBLIC_METHODS;

import com.esotericsoftware.kryo.serializers.CollectionSerializer;
import com.esotericsoftware.kryo.serializers.DefaultArraySerializers;
import com.esotericsoftware.kryo.serializers.DefaultSerializers;
import com.esotericsoftware.kryo.serializers.OptionalSerializers;
import com.esotericsoftware.kryo.serializers.TimeSerializers;
import corral.cache.CacheProperties;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.aot.hint.BindingReflectionHintsRegistrar;
import org.springframework.aot.hint.ReflectionHints;
import org.springframework.aot.hint.RuntimeHints;
import org.springframework.aot.hint.RuntimeHintsRegistrar;
import org.springframework.aot.hint.TypeReference;
import org.springframework.boot.context.properties.bind.BindableRuntimeHintsRegistrar;
import org.springframework.cache.interceptor.SimpleKey;
import org.springframework.data.redis.cache.RedisCacheManager;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/** Tells a native image what the starter reaches by reflection. The host's keys and values need hints of their own. */
final class NativeHints implements RuntimeHintsRegistrar {

    /** Caffeine has a class for each set of features, and loads it by name. These are the ones that Corral uses. */
    private static final List<String> CAFFEINE = List.of("SSMS", "PSMS", "WSMS", "FSMS");

    @Override
    public void registerHints(RuntimeHints hints, @Nullable ClassLoader classLoader) {
        ReflectionHints reflection = hints.reflection();
        hints.resources().registerPattern("corral/cache/redis/scripts/*.lua");
        BindableRuntimeHintsRegistrar.forTypes(CacheProperties.class).registerHints(hints);
        new BindingReflectionHintsRegistrar()
                .registerReflectionHints(
                        reflection,
                        CacheProperties.class,
                        CacheOperations.Settings.class,
                        CacheOperations.Health.class,
                        CacheOperations.Key.class);
        Stream.of(
                        SimpleKey.class,
                        HostRedis.Injection.class,
                        ClassUtils.resolveClassName(
                                "org.springframework.data.redis.cache.DefaultRedisCacheWriter", classLoader),
                        RedisCacheManager.class,
                        LettuceConnectionFactory.class,
                        ClassUtils.resolveClassName(
                                "org.springframework.data.redis.serializer.DefaultRedisElementWriter", classLoader))
                .forEach(type -> ReflectionUtils.doWithLocalFields(type, reflection::registerField));
        Stream.of(
                        DefaultSerializers.class,
                        DefaultArraySerializers.class,
                        TimeSerializers.class,
                        OptionalSerializers.class)
                .flatMap(kryos -> Stream.of(kryos.getDeclaredClasses()))
                .forEach(serializer -> reflection.registerType(serializer, INVOKE_DECLARED_CONSTRUCTORS));
        reflection.registerType(CollectionSerializer.class, INVOKE_DECLARED_CONSTRUCTORS);
        for (String name : CAFFEINE) {
            Class<?> type = ClassUtils.resolveClassName("com.github.benmanes.caffeine.cache." + name, classLoader);
            reflection.registerType(type, INVOKE_DECLARED_CONSTRUCTORS);
            ReflectionUtils.doWithFields(type, reflection::registerField);
        }
        reflection.registerType(
                TypeReference.of("corral.cache.spring.annotation.CallContext$Root"), INVOKE_PUBLIC_METHODS);
        BootsAddress.INTERFACES.stream()
                .filter(name -> ClassUtils.isPresent(name, classLoader))
                .map(name -> ClassUtils.resolveClassName(name, classLoader))
                .flatMap(details -> Stream.concat(Stream.of(details), Stream.of(details.getDeclaredClasses())))
                .forEach(type -> reflection.registerType(type, INVOKE_PUBLIC_METHODS));
        Stream.of(
                        "org.springframework.boot.cache.metrics.CacheMeterBinderProvider",
                        "org.springframework.boot.actuate.metrics.cache.CacheMeterBinderProvider")
                .filter(name -> ClassUtils.isPresent(name, classLoader))
                .map(TypeReference::of)
                .forEach(type -> {
                    hints.proxies().registerJdkProxy(type);
                    reflection.registerType(type, INVOKE_PUBLIC_METHODS);
                });

        String health = CorralHealth.PACKAGE;
        if (health != null) {
            hints.proxies().registerJdkProxy(TypeReference.of(health + ".HealthIndicator"));
            Stream.of(".HealthIndicator", ".Health", ".Health$Builder")
                    .forEach(name -> reflection.registerType(TypeReference.of(health + name), INVOKE_PUBLIC_METHODS));
            Stream.of(
                            "org.springframework.boot.health.registry.HealthContributorRegistry",
                            "org.springframework.boot.health.registry.ReactiveHealthContributorRegistry",
                            "org.springframework.boot.actuate.health.ContributorRegistry")
                    .forEach(name -> reflection.registerTypeIfPresent(classLoader, name, INVOKE_PUBLIC_METHODS));
        }
    }
}
