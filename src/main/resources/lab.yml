# The lab's settings. The service's are in application.yml.
lab:
  prices: http://127.0.0.1:8080
  instances: http://127.0.0.1:8081
  hosts: [localhost, 127.0.0.1, "[::1]"]
  rate: 0   # ten requests a second for each core
  deadline: 10s
  links.prices: ${lab.prices}
  tour:
    scene: 23s
    ttl: 6s
  welcome: "Console: http://localhost:${server.port}"

server:
  address: 127.0.0.1
  port: 8090
  shutdown: immediate

spring:
  application.name: corral-lab
  main.banner-mode: "off"
  datasource.hikari:
    maximum-pool-size: 3
    connection-timeout: 2000
    validation-timeout: 1000
    data-source-properties.socketTimeout: 3
  data.redis:
    timeout: 2s
    connect-timeout: 2s
    repositories.enabled: false
  flyway.enabled: false
  mvc.problemdetails.enabled: true
  task.scheduling.pool.size: 4
  web.resources.static-locations: classpath:/lab/

management.endpoints.access.default: none
springdoc.api-docs.enabled: false

logging.level:
  root: warn
  # These log every attempt to reach a server that is away. The console says so once.
  io.lettuce.core: error
  com.zaxxer.hikari.pool: error
  corral.lab.LabApplication: info
