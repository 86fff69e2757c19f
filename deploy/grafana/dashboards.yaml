# Goes in Grafana's provisioning/dashboards/. Put dashboard.json in the directory named below.
apiVersion: 1
providers:
  - name: stackdiag
    folder: stackdiag
    type: file
    options:
      path: /var/lib/grafana/dashboards/stackdiag
