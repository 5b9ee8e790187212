# The whole demo: `docker compose up`, then open http://localhost:8090.
# Ports: PRICES_PORT, LAB_PORT, GRAFANA_PORT and PROMETHEUS_PORT. See docs/experiments.md.
#
# Every service restarts unless it was stopped, so a reboot brings back the whole demo or none of it.
# Mounts have `z` for hosts with SELinux. Health checks and Grafana ignore any HTTP proxy that Docker passes in.
name: corral

x-build: &build
  context: .
  dockerfile: src/main/docker/Dockerfile

x-environment: &environment
  SPRING_DATASOURCE_URL: jdbc:postgresql://postgres:5432/corral
  SPRING_DATASOURCE_USERNAME: corral
  SPRING_DATASOURCE_PASSWORD: corral
  SPRING_DATA_REDIS_HOST: redis
  # Four JVMs share the machine, and a killed one should come back without starving the others.
  JAVA_TOOL_OPTIONS: -Xmx384m -XX:+UseSerialGC -XX:TieredStopAtLevel=1

x-pricing: &pricing
  build: *build
  environment:
    <<: *environment
    SPRING_PROFILES_ACTIVE: demo
    # For Prometheus and the lab. The port is not published.
    MANAGEMENT_SERVER_ADDRESS: 0.0.0.0
  volumes:
    # Spring reads ./config before the jar, so an edit to application.yml needs only a restart.
    - ./src/main/resources:/app/config:ro,z
  # The lab has instances kill themselves, which process 1 cannot do.
  init: true
  restart: unless-stopped
  depends_on:
    postgres: { condition: service_healthy }
    redis: { condition: service_healthy }
  healthcheck:
    test: [CMD, wget, -Y, "off", -q, -O, /dev/null, "http://127.0.0.1:8080/readyz"]
    interval: 2s
    # The first start writes the demo rows.
    start_period: 5m

services:
  pricing-1: *pricing
  pricing-2: *pricing
  pricing-3: *pricing

  proxy:
    image: haproxy:3.2.22-alpine
    restart: unless-stopped
    volumes:
      - ./src/main/docker/haproxy.cfg:/usr/local/etc/haproxy/haproxy.cfg:ro,z
    ports:
      - 127.0.0.1:${PRICES_PORT:-8080}:8080
    # The image's own stop signal waits for idle keep-alive connections.
    stop_signal: SIGTERM
    depends_on:
      pricing-1: { condition: service_healthy }
      pricing-2: { condition: service_healthy }
      pricing-3: { condition: service_healthy }
    healthcheck:
      test: [CMD, wget, -Y, "off", -q, -O, /dev/null, "http://127.0.0.1:8080/prices"]
      interval: 2s
      start_period: 1m

  postgres:
    image: postgres:17.11-alpine
    restart: unless-stopped
    command: [postgres, -c, shared_preload_libraries=pg_stat_statements]
    environment:
      POSTGRES_DB: corral
      POSTGRES_USER: corral
      POSTGRES_PASSWORD: corral
    shm_size: 256mb
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, because the server that runs during initialisation listens only on a socket.
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, corral, -d, corral]
      interval: 2s
      start_period: 1m

  redis:
    image: redis:8.2.9-alpine
    restart: unless-stopped
    command: [redis-server, --save, "", --maxmemory, 128mb]
    healthcheck:
      test: [CMD, redis-cli, -e, ping]
      interval: 2s
      start_period: 1m

  prometheus:
    image: prom/prometheus:v3.13.1
    restart: unless-stopped
    volumes:
      - ./grafana/prometheus:/etc/prometheus:ro,z
    ports:
      - 127.0.0.1:${PROMETHEUS_PORT:-9090}:9090
    healthcheck:
      test: [CMD, wget, -Y, "off", -q, -O, /dev/null, "http://127.0.0.1:9090/-/ready"]
      interval: 2s
      start_period: 1m

  grafana:
    image: grafana/grafana:12.3.3
    restart: unless-stopped
    environment:
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_AUTH_ANONYMOUS_ORG_ROLE: Viewer
      GF_AUTH_DISABLE_LOGIN_FORM: "true"
      GF_AUTH_BASIC_ENABLED: "false"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/stampede.json
      GF_DASHBOARDS_MIN_REFRESH_INTERVAL: 1s
      GF_PLUGINS_PREINSTALL_DISABLED: "true"
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_ANALYTICS_CHECK_FOR_UPDATES: "false"
      GF_ANALYTICS_CHECK_FOR_PLUGIN_UPDATES: "false"
      GF_LOG_LEVEL: warn
      NO_PROXY: "*"
      no_proxy: "*"
    volumes:
      - ./grafana/provisioning/datasources:/etc/grafana/provisioning/datasources:ro,z
      - ./grafana/provisioning/dashboards:/etc/grafana/provisioning/dashboards:ro,z
      - ./grafana/dashboards:/etc/grafana/dashboards:ro,z
    ports:
      - 127.0.0.1:${GRAFANA_PORT:-3000}:3000
    depends_on:
      prometheus: { condition: service_healthy }
    healthcheck:
      test: [CMD, curl, --noproxy, "*", -fsS, "http://127.0.0.1:3000/api/health"]
      interval: 2s
      start_period: 3m

  # Starts last, so that the log ends with its list of addresses.
  lab:
    build: *build
    restart: unless-stopped
    command: [java, -cp, corral.jar, corral.lab.LabApplication]
    environment:
      <<: *environment
      SERVER_ADDRESS: 0.0.0.0
      LAB_PRICES: http://proxy:8080
      LAB_INSTANCES: http://pricing-1:8081,http://pricing-2:8081,http://pricing-3:8081
      LAB_LINKS_PRICES: http://localhost:${PRICES_PORT:-8080}
      LAB_LINKS_GRAFANA: http://localhost:${GRAFANA_PORT:-3000}
      LAB_RATE: ${LAB_RATE:-0}
      LAB_WELCOME: |
        Console     http://localhost:${LAB_PORT:-8090}   press "Start the tour"
        Grafana     http://localhost:${GRAFANA_PORT:-3000}
        Prices      http://localhost:${PRICES_PORT:-8080}/prices/eu
        Prometheus  http://localhost:${PROMETHEUS_PORT:-9090}
    volumes:
      # The console shows the manual.
      - ./docs:/app/docs:ro,z
    ports:
      - 127.0.0.1:${LAB_PORT:-8090}:8090
    depends_on:
      proxy: { condition: service_healthy }
      grafana: { condition: service_healthy }
    healthcheck:
      test: [CMD, wget, -Y, "off", -q, -O, /dev/null, "http://127.0.0.1:8090/api/state"]
      interval: 2s
      start_period: 2m

volumes:
  postgres:
