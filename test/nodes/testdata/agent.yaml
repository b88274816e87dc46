apiVersion: apps/v1
kind: DaemonSet
metadata: {name: agent}
spec:
  selector: {matchLabels: {app: agent}}
  template:
    metadata: {labels: {app: agent}}
    spec:
      containers:
        - name: agent
          image: app:v1
          args: [sh, -c, "echo $VERSION >/tmp/index.html; trap 'exit 0' TERM; httpd -f -p 9100 -h /tmp & wait"]
          ports: [{containerPort: 9100, hostPort: 9100}]
          readinessProbe: {httpGet: {port: 9100}, periodSeconds: 1, timeoutSeconds: 5}
