# The demo profile seeds and feeds demo rows, and adds the fault switches. The strategy stays in application.yml.
pricing:
  cache:
    ttl: 10s
    # Otherwise a restarted instance warms up every store, and its queries drown the lesson on the charts.
    regions: eu

management:
  endpoints:
    web:
      exposure:
        include: health, prometheus, pricecache, faults
