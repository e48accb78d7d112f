groups:
  - name: nightclerk
    rules:
      - alert: NightclerkHomeSilent
        expr: >-
          count by (nightclerk_vault) (last_over_time(nightclerk_inbox_depth[1d]))
          unless count by (nightclerk_vault) (nightclerk_inbox_depth)
        for: 10m
        labels: { severity: critical }
        annotations:
          summary: "The home of vault {{ $labels.nightclerk_vault }} has stopped reporting."
          description: Start its worker. If the machine is gone, run `nightclerk home --take` on another.

      - alert: NightclerkNoHome
        expr: absent(nightclerk_inbox_depth)
        for: 30m
        labels: { severity: critical }
        annotations:
          summary: No vault's home is reporting.
          description: Check the home worker, and its OTEL_EXPORTER_OTLP_ENDPOINT.

      - alert: NightclerkNightMissed
        expr: time() - max by (nightclerk_vault) (nightclerk_night_last_success_seconds) > 26 * 3600
        for: 10m
        labels: { severity: critical }
        annotations:
          summary: "Vault {{ $labels.nightclerk_vault }} has had no good night for 26 hours."
          description: "`nightclerk status` gives the cause. See whether the schedule is paused."

      - alert: NightclerkInboxStale
        expr: max by (nightclerk_vault) (nightclerk_inbox_age_seconds) > 26 * 3600
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "A capture in vault {{ $labels.nightclerk_vault }} has waited through a night."
          description: The morning report says why. A spent token budget is a common cause.

      - alert: NightclerkWorkFailed
        expr: max by (nightclerk_vault) (nightclerk_problems) > 0
        for: 30m
        labels: { severity: warning }
        annotations:
          summary: "Work in vault {{ $labels.nightclerk_vault }} has failed or is overdue."
          description: "`nightclerk status` lists it, with the next step."

      - alert: NightclerkReviewBacklog
        expr: max by (nightclerk_vault) (nightclerk_review_backlog) > 100
        for: 1h
        labels: { severity: info }
        annotations:
          summary: "Over 100 questions wait in vault {{ $labels.nightclerk_vault }}."
          description: Answer them with `nightclerk review`, or lower routing.questions_per_night.

      - alert: NightclerkIndexBehind
        expr: max by (nightclerk_vault) (nightclerk_index_lag) > 1000
        for: 1h
        labels: { severity: warning }
        annotations:
          summary: "Many sections of vault {{ $labels.nightclerk_vault }} are found by keyword only."
          description: Unless a large import is being embedded, check the embedder with `nightclerk doctor`.

      - alert: NightclerkSearchSlow
        expr: histogram_quantile(0.95, sum by (le) (rate(nightclerk_search_duration_seconds_bucket[10m]))) > 2.5
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: One search in twenty takes more than 2.5 seconds.
          description: Open a slow `index search` span, to see whether the time goes to the store.

      - alert: NightclerkCollectorDown
        expr: up{job="collector"} == 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: The OpenTelemetry collector cannot be scraped.
          description: Work goes on, but no other alert can be trusted until it is back.
