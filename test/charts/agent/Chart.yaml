# A DaemonSet that declares RollingUpdate, as the chart of node-exporter does.
apiVersion: v2
name: agent
version: 0.1.0
