# The Rollout makes the StatefulSet from its own template. Its volume claims outlive it.
# Apply this file, wait until the Rollout is Healthy, and then:
#   kubectl scale rollout/queue --replicas=3
#   kubectl argo rollouts set image queue redis=redis:7.4.2
#   kubectl argo rollouts promote queue
apiVersion: v1
kind: Service
metadata:
  name: queue-peers
spec:
  clusterIP: None
  selector: {app: queue}
  ports: [{name: redis, port: 6379}]
---
apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata:
  name: queue
spec:
  minReadySeconds: 5 # Set it longer than a bad image takes to crash.
  resourcePlugin:
    name: statefulset
    config:
      onAbort: rollback # Or hold, if the old revision cannot read what the new one writes.
      serviceName: queue-peers
      volumeClaimTemplates:
        - metadata: {name: data}
          spec:
            accessModes: [ReadWriteOnce]
            resources:
              requests: {storage: 1Gi}
  replicas: 2
  selector:
    matchLabels: {app: queue}
  template:
    metadata:
      labels: {app: queue}
    spec:
      containers:
        - name: redis
          image: redis:7.4.1
          readinessProbe:
            tcpSocket: {port: 6379}
          volumeMounts: [{name: data, mountPath: /data}]
  strategy:
    canary:
      steps:
        - setWeight: 34
        - pause: {}
