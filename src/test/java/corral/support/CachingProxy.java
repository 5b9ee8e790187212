package corral.support;

import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;

/** A real HTTP cache in front of one port, told nothing about how long to keep an answer. */
public record CachingProxy(String name, Child child, int port) implements AutoCloseable {

    public static CachingProxy nginx(int origin) throws IOException {
        String program = Programs.require("nginx").toString();
        int port = Ports.free();
        Path folder = Child.scratchFolder();
        Files.writeString(folder.resolve("nginx.conf"), """
                daemon off;
                master_process off;
                pid nginx.pid;
                events {}
                http {
                    access_log off;
                    client_body_temp_path temp;
                    proxy_temp_path temp;
                    fastcgi_temp_path temp;
                    uwsgi_temp_path temp;
                    scgi_temp_path temp;
                    proxy_cache_path cache keys_zone=prices:1m;
                    server {
                        listen 127.0.0.1:%d;
                        location / {
                            proxy_pass http://127.0.0.1:%d;
                            proxy_cache prices;
                            proxy_cache_revalidate on;
                            proxy_cache_background_update on;
                        }
                    }
                }
                """.formatted(port, origin));
        return start("nginx", port, folder, program, "-e", "stderr", "-p", folder.toString(), "-c", "nginx.conf");
    }

    public static CachingProxy varnish(int origin) {
        String program = Programs.require("varnishd").toString();
        int port = Ports.free();
        Path folder = Child.scratchFolder();
        return start(
                "Varnish",
                port,
                folder,
                program,
                "-F",
                "-jnone",
                "-Tnone",
                "-n" + folder.resolve("work"),
                "-a127.0.0.1:" + port,
                "-b127.0.0.1:" + origin);
    }

    private static CachingProxy start(String name, int port, Path folder, String... command) {
        Child child = new Child(folder, List.of(command));
        await().atMost(Duration.ofSeconds(60))
                .failFast(() -> {
                    if (!child.process().isAlive()) {
                        throw new AssertionError(name + " stopped:\n" + child.log());
                    }
                })
                .ignoreExceptions()
                .until(() -> Http.get(port, "/").status() > 0);
        return new CachingProxy(name, child, port);
    }

    public Http.Reply get(String region) {
        return Http.get(port, "/prices/" + region);
    }

    @Override
    public void close() {
        child.close();
    }
}
