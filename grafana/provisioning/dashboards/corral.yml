apiVersion: 1

providers:
  - name: corral
    type: file
    options:
      path: /etc/grafana/dashboards
