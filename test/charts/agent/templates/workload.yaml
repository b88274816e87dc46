apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: app
spec:
  updateStrategy:
    type: RollingUpdate
    rollingUpdate:
      maxUnavailable: 1
  selector:
    matchLabels: {app: app}
  template:
    metadata:
      labels: {app: app}
      # A simulated pod would be gone at once, which leaves an abort no time for its swap.
      annotations: {kubelet.test/termination: 2s}
    spec:
      containers:
        - name: app
          image: app:{{ .Values.tag }}
