package corral.size;

import corral.support.TcpProxy;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntConsumer;
import java.util.stream.Stream;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.jdbc.autoconfigure.DataSourceAutoConfiguration;
import org.springframework.cache.Cache;
import org.springframework.cache.CacheManager;
import org.springframework.cache.annotation.EnableCaching;
import org.springframework.context.ConfigurableApplicationContext;

/** A service that has added the starter, the actuator and Prometheus. It bears one {@link Strain}, and exits. */
record Host(ConfigurableApplicationContext context, TcpProxy redis) {

    @EnableAutoConfiguration(exclude = DataSourceAutoConfiguration.class)
    @EnableCaching
    static class Application {}

    /** The arguments are the strain, and the host and port of Redis. */
    public static void main(String[] arguments) {
        Thread.setDefaultUncaughtExceptionHandler((thread, failure) -> {
            failure.printStackTrace();
            Runtime.getRuntime().halt(1);
        });
        Strain strain = Strain.valueOf(arguments[0]);
        System.out.println(
                strain + ": " + strain.apply(on(new TcpProxy(arguments[1], Integer.parseInt(arguments[2])))));
        Runtime.getRuntime().halt(0);
    }

    static Host on(TcpProxy redis) {
        return new Host(
                SpringApplication.run(
                        Application.class,
                        "--spring.config.name=none",
                        "--spring.application.name=host",
                        "--spring.main.banner-mode=off",
                        "--spring.main.web-application-type=none",
                        "--spring.data.redis.host=127.0.0.1",
                        "--spring.data.redis.port=" + redis.port()),
                redis);
    }

    Cache cache(Object name) {
        return context.getBean(CacheManager.class).getCache("cache-" + name);
    }

    PrometheusMeterRegistry meters() {
        return context.getBean(PrometheusMeterRegistry.class);
    }

    static long liveMegabytes() {
        System.gc();
        return (Runtime.getRuntime().totalMemory() - Runtime.getRuntime().freeMemory()) >> 20;
    }

    /** Shares the numbers from 0 up to the count among 32 threads. */
    static void inParallel(int count, IntConsumer work) {
        AtomicInteger next = new AtomicInteger();
        Runnable share = () -> {
            for (int number = next.getAndIncrement(); number < count; number = next.getAndIncrement()) {
                work.accept(number);
            }
        };
        List<CompletableFuture<Void>> threads = Stream.generate(
                        () -> CompletableFuture.runAsync(share, task -> new Thread(task).start()))
                .limit(32)
                .toList();
        threads.forEach(CompletableFuture::join);
    }
}
