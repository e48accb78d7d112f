# A fleet on one machine. Copy .env.example to .env, fill it in, and run `docker compose up -d --build`.
# docs/operations.md explains each part.
name: nightclerk

x-settings: &settings
  NIGHTCLERK_VAULT: s3://nightclerk/vault
  AWS_ENDPOINT_URL: http://minio:9000
  AWS_ACCESS_KEY_ID: nightclerk
  AWS_SECRET_ACCESS_KEY: ${MINIO_PASSWORD:?set it in .env}
  AWS_DEFAULT_REGION: us-east-1
  TEMPORAL_ADDRESS: temporal:7233
  TEMPORAL_NAMESPACE: nightclerk
  OTEL_EXPORTER_OTLP_ENDPOINT: http://collector:4318
  NIGHTCLERK_STATE: /var/lib/nightclerk
  NIGHTCLERK_CACHE: /var/cache/nightclerk
  NIGHTCLERK_TEMPORAL__UI_URL: http://127.0.0.1:8233

# Each is passed on only if it is set.
x-claude: &claude
  NIGHTCLERK_CLAUDE__ENABLED:
  ANTHROPIC_API_KEY:

x-nightclerk: &nightclerk
  build: .
  init: true
  restart: unless-stopped
  stop_grace_period: 40s # Activities get 30 seconds to finish.
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  depends_on:
    vault-setup: { condition: service_completed_successfully }
    temporal-namespace: { condition: service_completed_successfully }

x-often: &often { interval: 5s, timeout: 5s, retries: 30 }
x-seldom: &seldom { interval: 60s, timeout: 30s, retries: 3, start_period: 60s }

services:
  # Makes the versioned bucket and the vault. It shares the home's state, so the home is the one it claims.
  vault-setup:
    <<: *nightclerk
    restart: "no"
    command: [init, --timezone, "${VAULT_TIMEZONE:-UTC}"]
    environment: { <<: *settings, OTEL_SDK_DISABLED: "true" }
    volumes: ["home:/var/lib/nightclerk"]
    depends_on:
      minio: { condition: service_healthy }

  home:
    <<: *nightclerk
    command: [worker, --queue, vault]
    environment: { <<: [*settings, *claude], OTEL_SERVICE_NAME: nightclerk-home }
    volumes: ["home:/var/lib/nightclerk", "downloads:/var/cache/nightclerk"]
    healthcheck: { <<: *seldom, test: [CMD, python, /opt/nightclerk/is_polling.py, vault] }

  documents:
    <<: *nightclerk
    command: [worker, --queue, documents]
    environment: { <<: *settings, OTEL_SERVICE_NAME: nightclerk-documents }
    volumes: ["downloads:/var/cache/nightclerk"]
    healthcheck: { <<: *seldom, test: [CMD, python, /opt/nightclerk/is_polling.py, documents] }

  models:
    <<: *nightclerk
    command: [worker, --queue, models]
    environment: { <<: [*settings, *claude], OTEL_SERVICE_NAME: nightclerk-models }
    volumes: ["downloads:/var/cache/nightclerk"]
    healthcheck: { <<: *seldom, test: [CMD, python, /opt/nightclerk/is_polling.py, models] }

  mcp:
    <<: *nightclerk
    command: [mcp, --http, --host, 0.0.0.0, --port, "8765", --allow-host, mcp]
    environment:
      <<: *settings
      OTEL_SERVICE_NAME: nightclerk-mcp
      NIGHTCLERK_MCP_TOKENS: ${NIGHTCLERK_MCP_TOKENS:?set it in .env}
    # Its outbox holds acknowledged captures while MinIO is down, so its state must outlive the container.
    volumes: ["mcp:/var/lib/nightclerk", "downloads:/var/cache/nightclerk"]
    ports: ["127.0.0.1:8765:8765"]
    healthcheck:
      <<: *seldom
      test: [CMD, python, -c, "import socket; socket.create_connection(('127.0.0.1', 8765), 5)"]

  minio:
    image: quay.io/minio/minio:RELEASE.2025-01-20T14-49-07Z
    restart: unless-stopped
    command: [server, /data, --address, "0.0.0.0:9000"]
    environment:
      MINIO_ROOT_USER: nightclerk
      MINIO_ROOT_PASSWORD: ${MINIO_PASSWORD:?set it in .env}
      MINIO_BROWSER: "off"
      MINIO_UPDATE: "off"
    volumes: ["minio:/data"]
    ports: ["127.0.0.1:9000:9000"]
    healthcheck: { <<: *often, test: [CMD, mc, ready, local] }

  postgres:
    image: postgres:16.10-bookworm
    restart: unless-stopped
    environment:
      POSTGRES_USER: temporal
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    volumes: ["postgres:/var/lib/postgresql/data"]
    # Over TCP, because the server that first creates the database answers only on its socket.
    healthcheck: { <<: *often, test: [CMD, pg_isready, -h, 127.0.0.1, -U, temporal] }

  temporal-schema:
    image: temporalio/admin-tools:1.31.0
    entrypoint: [/bin/sh, /scripts/schema.sh]
    environment:
      SQL_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    volumes: ["./ops/temporal:/scripts:ro"]
    depends_on:
      postgres: { condition: service_healthy }

  temporal:
    image: temporalio/server:1.31.0
    restart: unless-stopped
    environment:
      DB: postgres12
      DB_PORT: "5432"
      POSTGRES_SEEDS: postgres
      POSTGRES_USER: temporal
      POSTGRES_PWD: ${POSTGRES_PASSWORD:?set it in .env}
      BIND_ON_IP: 0.0.0.0
      DYNAMIC_CONFIG_FILE_PATH: /etc/temporal/config/dynamicconfig/nightclerk.yaml
    volumes: ["./ops/temporal/dynamic.yaml:/etc/temporal/config/dynamicconfig/nightclerk.yaml:ro"]
    ports: ["127.0.0.1:7233:7233", "127.0.0.1:7243:7243"]
    healthcheck: { <<: *often, test: [CMD, nc, -z, 127.0.0.1, "7233"] }
    depends_on:
      temporal-schema: { condition: service_completed_successfully }

  temporal-namespace:
    image: temporalio/admin-tools:1.31.0
    entrypoint: [/bin/sh, /scripts/namespace.sh]
    environment:
      TEMPORAL_ADDRESS: temporal:7233
      TEMPORAL_NAMESPACE: nightclerk
    volumes: ["./ops/temporal:/scripts:ro"]
    depends_on:
      temporal: { condition: service_healthy }

  temporal-ui:
    image: temporalio/ui:2.49.1
    restart: unless-stopped
    environment:
      TEMPORAL_ADDRESS: temporal:7233
      TEMPORAL_DEFAULT_NAMESPACE: nightclerk
      TEMPORAL_NOTIFY_ON_NEW_VERSION: "false"
    ports: ["127.0.0.1:8233:8080"]
    healthcheck: { <<: *often, test: [CMD, wget, -qO, /dev/null, "http://127.0.0.1:8080/"] }
    depends_on:
      temporal: { condition: service_healthy }

  # Its image has no shell to run a health check in. Prometheus alerts when it is down.
  collector:
    image: otel/opentelemetry-collector-contrib:0.157.0
    restart: unless-stopped
    command: [--config, /etc/collector.yaml]
    volumes: ["./ops/collector.yaml:/etc/collector.yaml:ro"]
    ports: ["127.0.0.1:4317:4317", "127.0.0.1:4318:4318"]

  jaeger:
    image: jaegertracing/jaeger:2.19.0
    restart: unless-stopped
    ports: ["127.0.0.1:16686:16686"]
    healthcheck: { <<: *often, test: [CMD, wget, -qO, /dev/null, "http://127.0.0.1:16686/"] }

  prometheus:
    image: quay.io/prometheus/prometheus:v3.13.1
    restart: unless-stopped
    volumes: ["./ops/prometheus:/etc/prometheus:ro", "prometheus:/prometheus"]
    ports: ["127.0.0.1:9090:9090"]
    healthcheck: { <<: *often, test: [CMD, wget, -qO, /dev/null, "http://127.0.0.1:9090/-/ready"] }

  grafana:
    image: grafana/grafana:13.1.0
    restart: unless-stopped
    environment:
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_PASSWORD:?set it in .env}
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/nightclerk.json
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_ANALYTICS_CHECK_FOR_UPDATES: "false"
      GF_ANALYTICS_CHECK_FOR_PLUGIN_UPDATES: "false"
      GF_NEWS_NEWS_FEED_ENABLED: "false"
    volumes:
      - ./ops/grafana/provisioning:/etc/grafana/provisioning:ro
      - ./ops/grafana/dashboards:/etc/grafana/dashboards:ro
      - grafana:/var/lib/grafana
    ports: ["127.0.0.1:3000:3000"]
    healthcheck: { <<: *often, test: [CMD, wget, -qO, /dev/null, "http://127.0.0.1:3000/api/health"] }

volumes:
  home:
  mcp:
  downloads:
  minio:
  postgres:
  prometheus:
  grafana:
