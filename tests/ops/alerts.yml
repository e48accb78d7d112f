# For `promtool test rules`. Time starts at the epoch.
rule_files: [../../ops/prometheus/alerts.yml]
evaluation_interval: 5m
tests:
  - name: a healthy vault beside a sick one and a silent one
    interval: 5m
    input_series:
      - { series: 'up{job="collector"}', values: 1x340 }
      - { series: 'nightclerk_inbox_depth{nightclerk_vault="well"}', values: 5x340 }
      - { series: 'nightclerk_inbox_age_seconds{nightclerk_vault="well"}', values: 80000x340 }
      - { series: 'nightclerk_night_last_success_seconds{nightclerk_vault="well"}', values: 86400x340 }
      - { series: 'nightclerk_problems{nightclerk_vault="well"}', values: 0x340 }
      - { series: 'nightclerk_review_backlog{nightclerk_vault="well"}', values: 10x340 }
      - { series: 'nightclerk_index_lag{nightclerk_vault="well"}', values: 3x340 }
      - { series: 'nightclerk_search_duration_seconds_bucket{le="0.5"}', values: 0+10x340 }
      - { series: 'nightclerk_search_duration_seconds_bucket{le="+Inf"}', values: 0+10x340 }
      - { series: 'nightclerk_inbox_depth{nightclerk_vault="silent"}', values: 5x300 }
      - { series: 'nightclerk_inbox_depth{nightclerk_vault="sick"}', values: 5x340 }
      - { series: 'nightclerk_inbox_age_seconds{nightclerk_vault="sick"}', values: 0+300x340 }
      - { series: 'nightclerk_night_last_success_seconds{nightclerk_vault="sick"}', values: 1x340 }
      - { series: 'nightclerk_problems{nightclerk_vault="sick"}', values: 1x340 }
      - { series: 'nightclerk_review_backlog{nightclerk_vault="sick"}', values: 101x340 }
      - { series: 'nightclerk_index_lag{nightclerk_vault="sick"}', values: 5000x340 }
    promql_expr_test:
      - expr: count by (alertname, nightclerk_vault) (ALERTS{alertstate="firing"})
        eval_time: 27h
        exp_samples:
          - { labels: '{alertname="NightclerkHomeSilent",nightclerk_vault="silent"}', value: 1 }
          - { labels: '{alertname="NightclerkNightMissed",nightclerk_vault="sick"}', value: 1 }
          - { labels: '{alertname="NightclerkInboxStale",nightclerk_vault="sick"}', value: 1 }
          - { labels: '{alertname="NightclerkWorkFailed",nightclerk_vault="sick"}', value: 1 }
          - { labels: '{alertname="NightclerkReviewBacklog",nightclerk_vault="sick"}', value: 1 }
          - { labels: '{alertname="NightclerkIndexBehind",nightclerk_vault="sick"}', value: 1 }

  - name: no home, no collector and slow searches
    interval: 5m
    input_series:
      - { series: 'up{job="collector"}', values: 0x20 }
      - { series: 'nightclerk_search_duration_seconds_bucket{le="2.5"}', values: 0+5x20 }
      - { series: 'nightclerk_search_duration_seconds_bucket{le="5"}', values: 0+10x20 }
      - { series: 'nightclerk_search_duration_seconds_bucket{le="+Inf"}', values: 0+10x20 }
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 1h
        exp_samples:
          - { labels: '{alertname="NightclerkNoHome"}', value: 1 }
          - { labels: '{alertname="NightclerkSearchSlow"}', value: 1 }
          - { labels: '{alertname="NightclerkCollectorDown"}', value: 1 }
