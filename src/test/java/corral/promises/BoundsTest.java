package corral.promises;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;

import corral.support.FleetTest;
import corral.support.ServiceProcess;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.IntFunction;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** An instance in a 256 MB heap levels off under 100,000 unknown regions and 50,000 invalidations. */
@Tag("slow")
class BoundsTest extends FleetTest {

    private static final int PIPELINE = 100;

    record Footprint(double heapBytes, double threads, long redisKeys, long series) {}

    @Test
    void promise11HeapThreadsKeysAndSeriesLevelOff() throws Exception {
        List<String> regions = catalog.newRegions(50);
        // The flood takes both cores, and one slow reply from Redis would rightly be a 503.
        try (ServiceProcess service = newProcess("--spring.data.redis.timeout=10s")) {
            flood(service, regions, 0, 10_000);
            Footprint early = footprint(service);

            flood(service, regions, 10_000, 100_000);
            Footprint late = footprint(service);

            System.out.println("After a tenth: " + early + "\nAt the end:    " + late);
            assertThat(late.heapBytes()).isPositive().isLessThan(early.heapBytes() + 3e6);
            assertThat(late.threads()).isPositive().isLessThan(early.threads() + 10);
            assertThat(late.redisKeys()).isLessThanOrEqualTo(early.redisKeys() + 20);
            assertThat(late.series()).isEqualTo(early.series());
        }
    }

    private static void flood(ServiceProcess service, List<String> regions, int from, int to) {
        regions.forEach(service::get);
        var unknown = CompletableFuture.runAsync(
                () -> pipeline(service.port(), from, to, i -> "GET /prices/invented-" + i, 404));
        pipeline(
                service.managementPort(),
                from / 2,
                to / 2,
                i -> "DELETE /actuator/pricecache/" + regions.get(i % regions.size()),
                204);
        unknown.join();
    }

    /** Pipelined on one socket, because an ordinary client would take minutes. */
    private static void pipeline(int port, int from, int to, IntFunction<String> request, int status) {
        try (Socket socket = new Socket(InetAddress.getLoopbackAddress(), port)) {
            socket.setSoTimeout(30_000);
            BufferedReader in = new BufferedReader(new InputStreamReader(socket.getInputStream(), US_ASCII));
            for (int first = from; first < to; first += PIPELINE) {
                StringBuilder batch = new StringBuilder();
                for (int i = first; i < first + PIPELINE; i++) {
                    batch.append(request.apply(i)).append(" HTTP/1.1\r\nHost: localhost\r\n\r\n");
                }
                socket.getOutputStream().write(batch.toString().getBytes(US_ASCII));
                for (int answered = 0; answered < PIPELINE; ) {
                    String line = in.readLine();
                    if (line.contains("HTTP/1.1 ")) {
                        assertThat(line).contains("HTTP/1.1 " + status);
                        answered++;
                    }
                }
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static Footprint footprint(ServiceProcess service) throws Exception {
        Process collect = new ProcessBuilder(
                        Path.of(System.getProperty("java.home"), "bin", "jcmd").toString(),
                        Long.toString(service.child().process().pid()),
                        "GC.run")
                .start();
        assertThat(collect.waitFor()).isZero();
        return new Footprint(
                service.metric("jvm_gc_live_data_size_bytes"),
                service.metric("jvm_threads_live_threads"),
                redis.commands().dbsize(),
                // The JVM's own series come and go with the kinds of collection that it has seen.
                service.actuator("prometheus")
                        .body()
                        .lines()
                        .filter(line -> !line.contains("jvm_"))
                        .count());
    }
}
