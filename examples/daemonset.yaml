# A canary for an existing DaemonSet: a tenth of the nodes, then a pause.
# Apply this file, wait until the Rollout is Healthy, and then:
#   kubectl set image daemonset/agent exporter=quay.io/prometheus/node-exporter:v1.8.2
#   kubectl argo rollouts promote agent
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: agent
spec:
  # Leave updateStrategy out: the Rollout sets it.
  selector:
    matchLabels: {app: agent}
  template:
    metadata:
      labels: {app: agent}
    spec:
      containers:
        - name: exporter
          image: quay.io/prometheus/node-exporter:v1.8.1
          readinessProbe:
            httpGet: {path: /, port: 9100}
---
apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata:
  name: agent
spec:
  minReadySeconds: 5 # Set it longer than a bad image takes to crash.
  resourcePlugin:
    name: daemonset
    workloadRef: {apiVersion: apps/v1, kind: DaemonSet, name: agent}
    config:
      # Nodes with these labels, if there are any, go first.
      canaryNodeSelector: {example.com/canary: "true"}
  strategy:
    canary:
      maxUnavailable: 50%
      steps:
        - setWeight: 10
        - pause: {}
