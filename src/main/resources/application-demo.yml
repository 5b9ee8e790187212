# The demo profile seeds and feeds demo rows, and adds the fault switches. The strategy stays in application.yml.
pricing:
  cache:
    ttl: 10s
