# The shop's settings. A profile chooses its cache, and Corral has its defaults.
spring:
  main:
    banner-mode: off
  threads:
    virtual:
      enabled: true
  flyway:
    enabled: false
  data:
    redis:
      repositories:
        enabled: false
springdoc:
  api-docs:
    enabled: false
server:
  tomcat:
    max-keep-alive-requests: -1
management:
  server:
    address: 127.0.0.1
  endpoints:
    web:
      exposure:
        include: health, prometheus
  observations:
    enable:
      http.server.requests: false   # the same for every cache, so it would only flatten the ratios
corral:
  caches:
    small:
      near-cache-size: 1MB
logging:
  level:
    root: warn
---
spring:
  config:
    activate:
      on-profile: "!corral"
  autoconfigure:
    exclude: org.springframework.boot.data.redis.autoconfigure.observation.LettuceObservationAutoConfiguration
corral:
  enabled: false
