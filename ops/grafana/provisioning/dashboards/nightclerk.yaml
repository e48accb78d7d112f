apiVersion: 1
providers:
  - name: nightclerk
    type: file
    options:
      path: /etc/grafana/dashboards
