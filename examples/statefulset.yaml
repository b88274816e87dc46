# A canary for an existing StatefulSet: one pod of three, then a pause.
# Apply this file, wait until the Rollout is Healthy, and then:
#   kubectl set image statefulset/db redis=redis:7.4.2
#   kubectl argo rollouts promote db
apiVersion: v1
kind: Service
metadata:
  name: db-peers
spec:
  clusterIP: None
  selector: {app: db}
  ports: [{name: redis, port: 6379}]
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: db
spec:
  # Leave updateStrategy out: the Rollout sets it.
  replicas: 3
  serviceName: db-peers
  selector:
    matchLabels: {app: db}
  template:
    metadata:
      labels: {app: db}
    spec:
      containers:
        - name: redis
          image: redis:7.4.1
          readinessProbe:
            tcpSocket: {port: 6379}
          volumeMounts: [{name: data, mountPath: /data}]
  volumeClaimTemplates:
    - metadata: {name: data}
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 1Gi}
---
apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata:
  name: db
spec:
  minReadySeconds: 5 # Set it longer than a bad image takes to crash.
  resourcePlugin:
    name: statefulset
    workloadRef: {apiVersion: apps/v1, kind: StatefulSet, name: db}
    config:
      onAbort: rollback # Or hold, if the old revision cannot read what the new one writes.
  strategy:
    canary:
      steps:
        - setWeight: 34
        - pause: {}
