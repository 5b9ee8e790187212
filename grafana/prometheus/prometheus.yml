global:
  # A stampede is over in a second or two.
  scrape_interval: 1s
  evaluation_interval: 5s

rule_files:
  - alerts.yml

scrape_configs:
  - job_name: corral
    metrics_path: /actuator/prometheus
    static_configs:
      - targets: ["pricing-1:8081", "pricing-2:8081", "pricing-3:8081"]
