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
