# promtool test rules grafana/prometheus/alerts.test.yml
rule_files:
  - alerts.yml
evaluation_interval: 5s

tests:
  - name: a herd at every expiry
    interval: 5s
    input_series:
      - series: pricing_cache_recomputes_total{trigger="miss"}
        values: 0+10x40
      - series: pricing_cache_recomputes_peak{instance="a"}
        values: 5x40
      - series: pricing_cache_recomputes_peak{instance="b"}
        values: 5x40
    alert_rule_test:
      - { alertname: CacheStampede, eval_time: 1m, exp_alerts: [] }
      - alertname: CacheStampede
        eval_time: 3m
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations:
              summary: Misses keep reaching Postgres in bursts
              description: Check which strategy is in force, and whether many keys expire together.

  - name: many misses that do not overlap are no herd
    interval: 5s
    input_series:
      - series: pricing_cache_recomputes_total{trigger="miss"}
        values: 0+100x40
      - series: pricing_cache_recomputes_peak
        values: 2x40
    alert_rule_test:
      - { alertname: CacheStampede, eval_time: 3m, exp_alerts: [] }

  - name: a busy, healthy fleet
    interval: 5s
    input_series:
      - series: pricing_cache_recomputes_total{trigger="early"}
        values: 0+100x40
      - series: pricing_cache_recomputes_total{trigger="miss"}
        values: 0+1x40
      - series: pricing_cache_recomputes_peak
        values: 9x40
      - series: pricing_cache_requests_seconds_count{outcome="hit"}
        values: 0+950x40
      - series: pricing_cache_requests_seconds_count{outcome="stale"}
        values: 0+49x40
      - series: pricing_cache_requests_seconds_count{outcome="unavailable"}
        values: 0+1x40
      # Open once, briefly.
      - series: pricing_cache_breaker_open{dependency="redis"}
        values: 0x30 1 0x8
    alert_rule_test:
      - { alertname: CacheStampede, eval_time: 3m, exp_alerts: [] }
      - { alertname: CacheServingStale, eval_time: 3m, exp_alerts: [] }
      - { alertname: CacheRefusingRequests, eval_time: 3m, exp_alerts: [] }
      - { alertname: CacheBreakerOpen, eval_time: 3m, exp_alerts: [] }

  - name: Postgres is down
    interval: 20s
    input_series:
      - series: pricing_cache_requests_seconds_count{outcome="stale_on_error"}
        values: 0+900x10
      - series: pricing_cache_requests_seconds_count{outcome="unavailable"}
        values: 0+100x10
      - series: pricing_cache_breaker_open{dependency="postgres"}
        values: 1x10
      - series: pricing_cache_breaker_open{dependency="redis"}
        values: 0x10
    alert_rule_test:
      - alertname: CacheServingStale
        eval_time: 3m
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations:
              summary: 90% of answers are past their TTL
              description: Refreshes are slow or failing. When stale-if-error runs out, these answers become 503s.
      - alertname: CacheRefusingRequests
        eval_time: 3m
        exp_alerts:
          - exp_labels: { severity: critical }
            exp_annotations:
              summary: 10% of requests get a 503
              description: The cache has nothing to serve, and Postgres is failing or the limiter is full.
      - alertname: CacheBreakerOpen
        eval_time: 3m
        exp_alerts:
          - exp_labels: { severity: critical, dependency: postgres }
            exp_annotations:
              summary: The breaker in front of postgres is open
              description: Without Postgres, prices age. Without Redis, each instance refreshes alone and misses invalidations.

  - name: trouble that lasts
    interval: 20s
    input_series:
      - series: pricing_cache_recomputes_total{trigger="refresh", result="failure"}
        values: 0+9x10
      - series: pricing_cache_recomputes_total{trigger="early", result="success"}
        values: 0+3x10
      - series: pricing_cache_recomputes_total{trigger="miss", result="success"}
        values: 0+100x10
      - series: pricing_cache_queued_changes{instance="a"}
        values: 4x10
      - series: pricing_cache_queued_changes{instance="b"}
        values: 0x10
      - series: pricing_cache_lost_leases_total
        values: 0+2x10
      - series: pricing_cache_near_bytes{instance="a"}
        values: 95x10
      - series: pricing_cache_near_limit_bytes{instance="a"}
        values: 100x10
    alert_rule_test:
      - alertname: CacheRefreshesFailing
        eval_time: 3m
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations:
              summary: 75% of refreshes fail
              description: Prices are ageing. The log has the query's error.
      - alertname: CacheChangesQueued
        eval_time: 3m
        exp_alerts:
          - exp_labels: { severity: critical, instance: a }
            exp_annotations:
              summary: a holds 4 changes that Redis has not taken
              description: The other instances still serve the old prices. A restart of this one would lose the changes.
      - alertname: CacheLosingLeases
        eval_time: 3m
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations:
              summary: Leases keep ending before their queries do
              description: Queries run twice. Redis is evicting keys, or instances pause for longer than a lease lasts.
      - alertname: CacheMemoryFull
        eval_time: 3m
        exp_alerts:
          - exp_labels: { severity: info, instance: a }
            exp_annotations:
              summary: The near cache of a is 95% full
              description: Regions that do not fit are read from Redis again, and are not held through its outages.

  - name: trouble that is slight or brief
    interval: 20s
    input_series:
      - series: pricing_cache_recomputes_total{trigger="refresh", result="failure"}
        values: 0+1x10
      - series: pricing_cache_recomputes_total{trigger="early", result="success"}
        values: 0+9x10
      - series: pricing_cache_queued_changes
        values: 0x7 4 4 0
      - series: pricing_cache_lost_leases_total
        values: 0 0 1 1 2 2 3 3 4 4
      - series: pricing_cache_near_bytes
        values: 80x10
      - series: pricing_cache_near_limit_bytes
        values: 100x10
    alert_rule_test:
      - { alertname: CacheRefreshesFailing, eval_time: 3m, exp_alerts: [] }
      - { alertname: CacheChangesQueued, eval_time: 3m, exp_alerts: [] }
      - { alertname: CacheLosingLeases, eval_time: 3m, exp_alerts: [] }
      - { alertname: CacheMemoryFull, eval_time: 3m, exp_alerts: [] }
