apiVersion: v1
kind: ConfigMap
metadata: {name: settings}
data: {value: good}
---
apiVersion: apps/v1
kind: KIND
metadata: {name: configured}
spec:
  selector: {matchLabels: {app: configured}}
  template:
    metadata: {labels: {app: configured}}
    spec:
      imagePullSecrets: [{name: registry}]
      containers:
        - name: server
          image: app:v1
          # It reads its file once, at the start, and then serves what it read.
          args: [sh, -c, "grep -v bad /config/value >/tmp/index.html || exit 1; trap 'exit 0' TERM; httpd -f -p 8080 -h /tmp & wait"]
          readinessProbe: {httpGet: {port: 8080}, periodSeconds: 1, timeoutSeconds: 5}
          volumeMounts: [{name: config, mountPath: /config}]
      volumes: [{name: config, configMap: {name: settings}}]
