package corral.lab;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.config.YamlPropertiesFactoryBean;
import org.springframework.core.io.FileSystemResource;
import org.yaml.snakeyaml.Yaml;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** Checks, with no Docker, that whatever docker-compose.yml and its mounted files refer to is really there. */
class ComposeFileTest {

    private static final List<String> FLEET = List.of("pricing-1", "pricing-2", "pricing-3");
    private static final String DATASOURCE = "grafana/provisioning/datasources/prometheus.yml";
    private static final String HAPROXY = "src/main/docker/haproxy.cfg";
    private static final String PROMETHEUS = "grafana/prometheus/prometheus.yml";

    private final JsonNode services = yaml("docker-compose.yml").get("services");
    private final Properties application = spring("application.yml");
    private final String pricesPort = application.getProperty("server.port");
    private final String managementPort = application.getProperty("management.server.port");

    /** The port on which each service with a web server listens, from its own configuration or its image. */
    private final Map<String, String> webPorts = Map.of(
            "proxy",
            all("bind :(\\d+)", read(HAPROXY)).get(0),
            "lab",
            spring("lab.yml").getProperty("server.port"),
            "prometheus",
            "9090",
            "grafana",
            "3000");

    @Test
    void everyMountedPathExistsAndIsReadOnly() {
        List<String> mounts = services.valueStream()
                .flatMap(service -> strings(service.path("volumes")))
                .filter(volume -> volume.startsWith("."))
                .toList();
        assertThat(mounts).isNotEmpty().allSatisfy(mount -> {
            assertThat(Path.of(mount.substring(0, mount.indexOf(':')))).exists();
            assertThat(mount).endsWith(":ro,z"); // Without z, a host with SELinux denies the container its files.
        });
    }

    @Test
    void eachProgramFindsItsFilesWhereItLooks() {
        assertThat(onHost("proxy", "/usr/local/etc/haproxy/haproxy.cfg")).isEqualTo(Path.of(HAPROXY));
        assertThat(onHost("prometheus", "/etc/prometheus/prometheus.yml")).isEqualTo(Path.of(PROMETHEUS));
        assertThat(onHost("prometheus", "/etc/prometheus/" + text(yaml(PROMETHEUS), "/rule_files/0")))
                .exists();
        assertThat(onHost("grafana", "/etc/grafana/provisioning/datasources/prometheus.yml"))
                .isEqualTo(Path.of(DATASOURCE));

        Path provider = onHost("grafana", "/etc/grafana/provisioning/dashboards/corral.yml");
        Path home = onHost("grafana", env("grafana", "GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH"));
        assertThat(home)
                .exists()
                .hasParent(onHost("grafana", text(yaml(provider.toString()), "/providers/0/options/path")));
        assertThat(JsonMapper.shared().readTree(home).findValues("datasource"))
                .isNotEmpty()
                .allSatisfy(source ->
                        assertThat(text(source, "/uid")).isEqualTo(text(yaml(DATASOURCE), "/datasources/0/uid")));
    }

    @Test
    void onlyTheFourWebPortsArePublishedAndOnlyOnLoopback() {
        services.properties().forEach(service -> {
            String port = webPorts.get(service.getKey());
            List<String> published = strings(service.getValue().path("ports")).toList();
            assertThat(published).as(service.getKey()).hasSize(port == null ? 0 : 1);
            assertThat(published).allMatch(p -> p.matches("127\\.0\\.0\\.1:\\$\\{\\w+_PORT:-" + port + "}:" + port));
        });
        assertThat(all("(\\$\\{.*?})", env("lab", "LAB_WELCOME")))
                .containsExactlyInAnyOrderElementsOf(
                        all("(\\$\\{.*?})", services.findValues("ports").toString()));
    }

    @Test
    void theConsoleLinksToThePublishedPortsAndHasTheManual() {
        assertThat(env("lab", "LAB_WELCOME")).contains(env("lab", "LAB_LINKS_PRICES"), env("lab", "LAB_LINKS_GRAFANA"));
        assertThat(onHost("lab", "/app/docs/experiments.md")).exists();
    }

    @Test
    void everyAddressNamesAServiceAndItsPort() {
        List<String> management =
                FLEET.stream().map(name -> name + ":" + managementPort).toList();
        assertThat(services.propertyNames()).containsAll(FLEET);
        assertThat(all("\\n +server \\S+ (.*)", read(HAPROXY)))
                .isEqualTo(FLEET.stream().map(name -> name + ":" + pricesPort).toList());
        assertThat(strings(yaml(PROMETHEUS).at("/scrape_configs/0/static_configs/0/targets")))
                .isEqualTo(management);
        assertThat(all("http://([^,]+)", env("lab", "LAB_INSTANCES"))).isEqualTo(management);
        assertThat(env("lab", "LAB_PRICES")).isEqualTo("http://proxy:" + webPorts.get("proxy"));
        assertThat(text(yaml(DATASOURCE), "/datasources/0/url"))
                .isEqualTo("http://prometheus:" + webPorts.get("prometheus"));
        assertThat(text(yaml(DATASOURCE), "/datasources/0/jsonData/timeInterval"))
                .isEqualTo(text(yaml(PROMETHEUS), "/global/scrape_interval"));

        Stream.concat(FLEET.stream(), Stream.of("lab")).forEach(name -> {
            assertThat(env(name, "SPRING_DATASOURCE_URL"))
                    .isEqualTo("jdbc:postgresql://postgres:5432/" + env("postgres", "POSTGRES_DB"));
            assertThat(env(name, "SPRING_DATASOURCE_USERNAME")).isEqualTo(env("postgres", "POSTGRES_USER"));
            assertThat(env(name, "SPRING_DATASOURCE_PASSWORD")).isEqualTo(env("postgres", "POSTGRES_PASSWORD"));
            assertThat(text(services.path(env(name, "SPRING_DATA_REDIS_HOST")), "/image"))
                    .startsWith("redis:");
            assertThat(env(name, name.equals("lab") ? "SERVER_ADDRESS" : "MANAGEMENT_SERVER_ADDRESS"))
                    .isEqualTo("0.0.0.0");
        });
    }

    @Test
    void everyHealthCheckAsksItsOwnService() {
        services.forEach(service -> assertThat(service.has("healthcheck")).isTrue());
        webPorts.forEach((name, port) -> assertThat(healthCheck(name)).contains("http://127.0.0.1:" + port + "/"));
        FLEET.forEach(name -> assertThat(healthCheck(name)).endsWith("http://127.0.0.1:" + pricesPort + "/readyz"));
        assertThat(healthCheck("postgres"))
                .endsWith("-U " + env("postgres", "POSTGRES_USER") + " -d " + env("postgres", "POSTGRES_DB"));
        services.findValues("depends_on")
                .forEach(needed -> assertThat(services.propertyNames()).containsAll(needed.propertyNames()));
    }

    /** Docker hands its client's proxy settings to every container. */
    @Test
    void nothingInsideGoesThroughTheHostsHttpProxy() {
        assertThat(services.propertyNames().stream().map(this::healthCheck).filter(check -> check.contains("http://")))
                .isNotEmpty()
                .allMatch(check -> check.startsWith("CMD wget -Y off ") || check.startsWith("CMD curl --noproxy * "));
        assertThat(env("grafana", "NO_PROXY")).isEqualTo("*");
    }

    /** Docker restarts an {@code on-failure} container after a reboot even if it was stopped by hand. */
    @Test
    void afterARebootTheDemoIsEitherStoppedOrWhole() {
        services.properties()
                .forEach(
                        service -> assertThat(service.getValue().path("restart").asString(""))
                                .as(service.getKey())
                                .isEqualTo("unless-stopped"));
    }

    @Test
    void theImageBuildsWithoutBuildx() {
        assertThat(read(text(services, "/lab/build/dockerfile")))
                .doesNotContainPattern("(?m)^(RUN|COPY|ADD|FROM) +(--from=\\S+ +)?--(?!from=|chown=)")
                .doesNotContain("<<", "# syntax");
        services.findValues("build")
                .forEach(build -> assertThat(build.propertyNames()).containsOnly("context", "dockerfile"));
    }

    /** Grafana ignores soft limits on these, and zooms in until a flat line fills the panel with teeth. */
    @Test
    void everyLogarithmicAxisHasFixedEnds() {
        assertThat(panels().map(panel -> panel.at("/fieldConfig/defaults"))
                        .filter(axis -> axis.at("/custom/scaleDistribution/type")
                                .asString("")
                                .endsWith("log")))
                .hasSize(2)
                .allSatisfy(axis -> {
                    assertThat(axis.propertyNames()).contains("min", "max");
                    assertThat(axis.get("custom").propertyNames()).doesNotContain("axisSoftMin", "axisSoftMax");
                });
    }

    @Test
    void aHeatmapHasItsUnitWhereGrafanaReadsIt() {
        assertThat(panels().filter(panel -> text(panel, "/type").equals("heatmap")))
                .isNotEmpty()
                .allSatisfy(panel -> {
                    assertThat(panel.at("/options/cellValues").has("unit")).isTrue();
                    assertThat(panel.at("/fieldConfig/defaults").has("unit")).isFalse();
                });
    }

    @Test
    void theStrategyComesFromApplicationYmlOnTheHost() {
        String workdir =
                all("WORKDIR (\\S+)", read("src/main/docker/Dockerfile")).get(1);
        for (String name : FLEET) {
            // Both files, because an outside application.yml would beat the jar's application-demo.yml.
            for (String file : List.of("application.yml", "application-demo.yml")) {
                assertThat(onHost(name, workdir + "/config/" + file)).isEqualTo(Path.of("src/main/resources", file));
            }
            assertThat(services.get(name).toString()).doesNotContainIgnoringCase("strategy");
        }
        assertThat(application).containsKey("pricing.cache.strategy");
        assertThat(spring("application-demo.yml")).doesNotContainKey("pricing.cache.strategy");
    }

    @Test
    void theImageIsBuiltFromFilesInItsContextAndDoesNotRunAsRoot() {
        String dockerfile = read(text(services, "/lab/build/dockerfile"));
        assertThat(all("COPY (?!--from)(\\S+)", dockerfile))
                .containsExactlyInAnyOrderElementsOf(all("!(\\S+)", read(".dockerignore")))
                .allSatisfy(source -> assertThat(Path.of(source)).exists());
        List<Path> copied = copiedInPlace(dockerfile);
        assertThat(buildInputs()).allMatch(input -> copied.stream().anyMatch(input::startsWith), "is copied");
        assertThat(dockerfile.substring(dockerfile.lastIndexOf("FROM "))).containsPattern("\\nUSER [1-9]");
        assertThat(strings(services.at("/lab/command"))).endsWith(LabApplication.class.getName());
    }

    /** What the Dockerfile copies to the same path that it has in the checkout. */
    private static List<Path> copiedInPlace(String dockerfile) {
        return Pattern.compile("COPY (?!--from)(\\S+) (\\S+)")
                .matcher(dockerfile)
                .results()
                .filter(copy -> {
                    Path from = Path.of(copy.group(1));
                    Path to = Path.of(copy.group(2));
                    return from.equals((Files.isDirectory(from) ? to : to.resolve(from.getFileName())).normalize());
                })
                .map(copy -> Path.of(copy.group(1)))
                .toList();
    }

    /** Every module's pom, and the folders of its main code and resources. */
    private static List<Path> buildInputs() {
        List<Path> inputs = new ArrayList<>(List.of(Path.of("pom.xml")));
        for (String module : all("<module>(.*)</module>", read("pom.xml"))) {
            List<String> named =
                    all("(?:<sourceDirectory>|<resource>\\s*<directory>)([^<]+)", read(module + "/pom.xml"));
            inputs.add(Path.of(module, "pom.xml"));
            for (String folder : named.isEmpty() ? List.of("src/main") : named) {
                inputs.add(Path.of(module, folder).normalize());
            }
        }
        return inputs;
    }

    private static Stream<JsonNode> panels() {
        return JsonMapper.shared()
                .readTree(read("grafana/dashboards/stampede.json"))
                .get("panels")
                .valueStream();
    }

    private Path onHost(String service, String containerPath) {
        return strings(services.get(service).get("volumes"))
                .map(volume -> volume.split(":", -1))
                .filter(mount -> Path.of(containerPath).startsWith(mount[1]))
                .map(mount -> Path.of(mount[0] + containerPath.substring(mount[1].length())))
                .findAny()
                .orElseThrow(() -> new AssertionError(service + " has nothing mounted at " + containerPath))
                .normalize();
    }

    private String env(String service, String variable) {
        return text(services, "/" + service + "/environment/" + variable);
    }

    private String healthCheck(String service) {
        return String.join(
                " ", strings(services.at("/" + service + "/healthcheck/test")).toList());
    }

    private static String text(JsonNode node, String pointer) {
        return node.requiredAt(pointer).asString();
    }

    private static Stream<String> strings(JsonNode array) {
        return array.valueStream().map(JsonNode::asString);
    }

    private static List<String> all(String regex, String text) {
        return Pattern.compile(regex)
                .matcher(text)
                .results()
                .map((MatchResult match) -> match.group(1))
                .toList();
    }

    private static JsonNode yaml(String file) {
        return JsonMapper.shared().valueToTree(new Yaml().load(read(file)));
    }

    private static Properties spring(String resource) {
        YamlPropertiesFactoryBean factory = new YamlPropertiesFactoryBean();
        factory.setResources(new FileSystemResource("src/main/resources/" + resource));
        return factory.getObject();
    }

    private static String read(String file) {
        try {
            return Files.readString(Path.of(file));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
