# Blue-green with a temporary second StatefulSet, for data that can be rebuilt.
# Its volumes start empty, and what is written to them is lost.
# Apply this file, wait until the Rollout is Healthy, and then:
#   kubectl set image statefulset/cache redis=redis:7.4.2
#   kubectl argo rollouts promote cache
apiVersion: v1
kind: Service
metadata:
  name: cache-peers
spec:
  clusterIP: None
  selector: {app: cache}
  ports: [{name: redis, port: 6379}]
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: cache
spec:
  # Leave updateStrategy out: the Rollout sets it.
  replicas: 2
  serviceName: cache-peers
  selector:
    matchLabels: {app: cache}
  template:
    metadata:
      labels: {app: cache}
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
apiVersion: v1
kind: Service
metadata:
  name: cache
spec:
  selector: {app: cache}
  ports: [{name: redis, port: 6379}]
---
apiVersion: v1
kind: Service
metadata:
  name: cache-preview
spec:
  selector: {app: cache}
  ports: [{name: redis, port: 6379}]
---
apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata:
  name: cache
spec:
  minReadySeconds: 5 # Set it longer than a bad image takes to crash.
  resourcePlugin:
    name: statefulset
    workloadRef: {apiVersion: apps/v1, kind: StatefulSet, name: cache}
    config:
      onAbort: rollback # Or hold, if the old revision cannot read what the new one writes.
      blueGreen: sideBySide
  strategy:
    blueGreen:
      activeService: cache
      previewService: cache-preview
      autoPromotionEnabled: false
      # How long the old pods stay after the switch, to go back to. The default is 30.
      scaleDownDelaySeconds: 5
