groups:
  - name: corral
    rules:
      # Many misses that finish one after another are a cache filling. A herd is misses that overlap.
      # The peak gauge covers two seconds, so this rule needs the one-second scrape.
      - alert: CacheStampede
        expr: |
          sum(increase(pricing_cache_recomputes_total{trigger="miss"}[1m])) > 20
          and max_over_time(sum(pricing_cache_recomputes_peak)[1m:1s]) >= 8
        for: 1m
        labels:
          severity: warning
        annotations:
          summary: Misses keep reaching Postgres in bursts
          description: Check which strategy is in force, and whether many keys expire together.

      - alert: CacheServingStale
        expr: |
          sum(rate(pricing_cache_requests_seconds_count{outcome=~"stale|stale_on_error"}[1m]))
            / sum(rate(pricing_cache_requests_seconds_count[1m])) > 0.25
        for: 1m
        labels:
          severity: warning
        annotations:
          summary: "{{ $value | humanizePercentage }} of answers are past their TTL"
          description: Refreshes are slow or failing. When stale-if-error runs out, these answers become 503s.

      # A breaker is half open each time it probes, so look back over half a minute.
      - alert: CacheBreakerOpen
        expr: max by (dependency) (max_over_time(pricing_cache_breaker_open[30s])) == 1
        for: 1m
        labels:
          severity: critical
        annotations:
          summary: The breaker in front of {{ $labels.dependency }} is open
          description: Without Postgres, prices age. Without Redis, each instance refreshes alone and misses invalidations.

      - alert: CacheRefusingRequests
        expr: |
          sum(rate(pricing_cache_requests_seconds_count{outcome="unavailable"}[1m]))
            / sum(rate(pricing_cache_requests_seconds_count[1m])) > 0.01
        for: 1m
        labels:
          severity: critical
        annotations:
          summary: "{{ $value | humanizePercentage }} of requests get a 503"
          description: The cache has nothing to serve, and Postgres is failing or the limiter is full.

      # Nobody waits for these queries, so no user sees them fail until the old price runs out.
      - alert: CacheRefreshesFailing
        expr: |
          sum(rate(pricing_cache_recomputes_total{trigger!="miss", result="failure"}[1m]))
            / sum(rate(pricing_cache_recomputes_total{trigger!="miss"}[1m])) > 0.5
        for: 1m
        labels:
          severity: warning
        annotations:
          summary: "{{ $value | humanizePercentage }} of refreshes fail"
          description: Prices are ageing. The log has the query's error.

      - alert: CacheChangesQueued
        expr: sum by (instance) (pricing_cache_queued_changes) > 0
        for: 1m
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.instance }} holds {{ $value }} changes that Redis has not taken"
          description: The other instances still serve the old prices. A restart of this one would lose the changes.

      - alert: CacheLosingLeases
        expr: sum(increase(pricing_cache_lost_leases_total[1m])) > 3
        for: 1m
        labels:
          severity: warning
        annotations:
          summary: Leases keep ending before their queries do
          description: Queries run twice. Redis is evicting keys, or instances pause for longer than a lease lasts.

      - alert: CacheMemoryFull
        expr: max by (instance) (pricing_cache_near_bytes / pricing_cache_near_limit_bytes) > 0.9
        for: 1m
        labels:
          severity: info
        annotations:
          summary: The near cache of {{ $labels.instance }} is {{ $value | humanizePercentage }} full
          description: Regions that do not fit are read from Redis again, and are not held through its outages.
