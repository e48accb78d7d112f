global:
  scrape_interval: 30s
  evaluation_interval: 30s

rule_files:
  - alerts.yml

scrape_configs:
  - job_name: collector
    honor_labels: true # Keep each process's own job and instance.
    static_configs:
      - targets: ["collector:8889"]
