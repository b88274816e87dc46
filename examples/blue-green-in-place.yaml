# Blue-green that keeps pod names and volumes: half of the pods become the preview.
# Apply this file, wait until the Rollout is Healthy, and then:
#   kubectl set image statefulset/store redis=redis:7.4.2
#   kubectl argo rollouts promote store
apiVersion: v1
kind: Service
metadata:
  name: store-peers
spec:
  clusterIP: None
  selector: {app: store}
  ports: [{name: redis, port: 6379}]
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: store
spec:
  # Leave updateStrategy out: the Rollout sets it.
  replicas: 2
  serviceName: store-peers
  selector:
    matchLabels: {app: store}
  template:
    metadata:
      labels: {app: store}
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
  name: store
spec:
  selector: {app: store}
  ports: [{name: redis, port: 6379}]
---
apiVersion: v1
kind: Service
metadata:
  name: store-preview
spec:
  selector: {app: store}
  ports: [{name: redis, port: 6379}]
---
apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata:
  name: store
spec:
  minReadySeconds: 5 # Set it longer than a bad image takes to crash.
  resourcePlugin:
    name: statefulset
    workloadRef: {apiVersion: apps/v1, kind: StatefulSet, name: store}
    config:
      onAbort: rollback # Or hold, if the old revision cannot read what the new one writes.
  strategy:
    blueGreen:
      activeService: store
      previewService: store-preview
      autoPromotionEnabled: false
      # How long the old pods stay after the switch, to go back to. The default is 30.
      scaleDownDelaySeconds: 5
