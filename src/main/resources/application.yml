pricing:
  cache:
    strategy: layered
    # ttl                     everyone who misses recomputes: the herd
    # single-flight           one recompute per instance, and the rest wait for it
    # lock                    one recompute per fleet, and the rest wait for it
    # xfetch                  a hit may volunteer to refresh early
    # stale-while-revalidate  the old value is served while one instance refreshes
    # background              a timer refreshes the regions in use
    # layered                 the production default

    ttl: 60s                      # how long a value is fresh (10s under the demo profile)
    jitter: 0.1                   # each TTL is drawn from plus or minus this share
    stale-while-revalidate: 30s   # how long past freshness a value is served while it is refreshed
    stale-if-error: 5m            # and how long when Postgres cannot answer
    guard: true                   # the limiter and circuit breaker; turn it off to see the whole herd
    # docs/settings.md has the rest.

corral:
  redis:                          # the cache has a connection of its own
    timeout: ${spring.data.redis.timeout}
    connect-timeout: ${spring.data.redis.connect-timeout}

spring:
  application:
    name: corral
  main:
    banner-mode: off
  threads:
    virtual:
      enabled: true               # on JDK 21 and later
  mvc:
    servlet:
      load-on-startup: 1
    formcontent:
      filter:
        enabled: false            # nothing here takes a form
  servlet:
    multipart:
      enabled: false              # or an upload
  web:
    resources:
      add-mappings: false         # the jar holds the lab's pages, which this port must not serve
  datasource:
    url: jdbc:postgresql://localhost:5432/corral
    username: corral
    hikari:
      pool-name: postgres
      minimum-idle: 4
      connection-timeout: 1000    # milliseconds; the limiter leaves connections free, so a wait means an outage
      validation-timeout: 500
      data-source-properties:
        ApplicationName: corral
        connectTimeout: 3         # seconds
  data:
    redis:
      timeout: 500ms              # the default, 60s, would turn a frozen Redis into a frozen service
      connect-timeout: 500ms
      repositories:
        enabled: false

server:
  port: 8080
  tomcat:
    max-keep-alive-requests: -1
    max-connections: 1200         # a request holds over 100 KB, and virtual threads would put no limit on them
    accept-count: 1024
    max-swallow-size: 100MB       # discarded after a 413, so that a client that is still sending can read the answer
    threads:
      max: 1200                   # before JDK 21: more than the 1,000 requests that may wait, so hits get one

management:
  server:
    address: 127.0.0.1            # it can switch strategies and invalidate, and has no login
    port: 8081
  endpoints:
    web:
      exposure:
        include: health, prometheus, pricecache
  endpoint:
    health:
      show-details: always
      probes:
        add-additional-paths: true  # /livez and /readyz on the prices port
  health:
    # The stock checks would block on a dead server, and call an instance down that is still serving.
    db:
      enabled: false
    redis:
      enabled: false
    diskspace:
      enabled: false
    corral:
      enabled: false              # pricecache says the same in this service's words
  observations:
    enable:
      # pricing_cache_requests_seconds covers the same requests at a fraction of the cost.
      http.server.requests: false
      lettuce: false
      corral: false

logging:
  level:
    # These log every attempt or every bad request. The cache logs each change of state once.
    io.lettuce.core: error
    com.zaxxer.hikari.pool: error
    org.springframework.web.servlet.PageNotFound: error
    org.springframework.web.servlet.mvc.support: error
    org.apache.coyote: warn
    org.springdoc: error
    # These repeat a start-up failure that is reported anyway, and may quote a URL with its password.
    org.springframework.boot.web.server.servlet.context: error
    org.postgresql: error
