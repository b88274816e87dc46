# The Rollout makes the DaemonSet from its own template.
# Apply this file, wait until the Rollout is Healthy, and then:
#   kubectl argo rollouts set image exporter exporter=quay.io/prometheus/node-exporter:v1.8.2
#   kubectl argo rollouts promote exporter
apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata:
  name: exporter
spec:
  minReadySeconds: 5 # Set it longer than a bad image takes to crash.
  resourcePlugin:
    name: daemonset
  selector:
    matchLabels: {app: exporter}
  template:
    metadata:
      labels: {app: exporter}
    spec:
      containers:
        - name: exporter
          image: quay.io/prometheus/node-exporter:v1.8.1
          readinessProbe:
            httpGet: {path: /, port: 9100}
  strategy:
    canary:
      maxUnavailable: 50%
      steps:
        - setWeight: 10
        - pause: {}
