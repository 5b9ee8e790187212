package corral.cache.spring.annotation;

import java.lang.reflect.Proxy;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.data.redis.cache.RedisCache;

/**
 * Keeps Spring Boot from binding its meters for a RedisCache to Corral's caches, which have those meters already. Boot's class
 * for that has moved between its versions, so it is known here by the name of its bean.
 */
final class SpringsCacheMeters implements BeanPostProcessor {

    @Override
    public Object postProcessAfterInitialization(Object provider, String name) {
        if (!name.equals("redisCacheMeterBinderProvider")) {
            return provider;
        }
        return Proxy.newProxyInstance(
                provider.getClass().getClassLoader(),
                provider.getClass().getInterfaces(),
                (proxy, method, arguments) -> {
                    boolean isForAnother = method.getName().equals("getMeterBinder")
                            && (arguments[0] instanceof CorralCache || !(arguments[0] instanceof RedisCache));
                    return isForAnother ? null : method.invoke(provider, arguments);
                });
    }
}
