# A Job checks the canary pod. The update goes on if it passes, and is rolled back if it fails.
# Apply this file, wait until the Rollout is Healthy, and then:
#   kubectl set image statefulset/sessions redis=redis:7.4.2
apiVersion: v1
kind: Service
metadata:
  name: sessions-peers
spec:
  clusterIP: None
  selector: {app: sessions}
  ports: [{name: redis, port: 6379}]
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: sessions
spec:
  # Leave updateStrategy out: the Rollout sets it.
  replicas: 2
  serviceName: sessions-peers
  selector:
    matchLabels: {app: sessions}
  template:
    metadata:
      labels: {app: sessions}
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
  name: sessions-canary
spec:
  selector: {app: sessions}
  ports: [{name: redis, port: 6379}]
---
apiVersion: argoproj.io/v1alpha1
kind: AnalysisTemplate
metadata:
  name: answers-ping
spec:
  args:
    - name: host
  metrics:
    - name: ping
      provider:
        job:
          spec:
            backoffLimit: 2
            template:
              spec:
                restartPolicy: Never
                containers:
                  - name: ping
                    image: redis:7.4.1
                    command: [redis-cli, -e, -h, "{{args.host}}", ping]
---
apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata:
  name: sessions
spec:
  minReadySeconds: 5 # Set it longer than a bad image takes to crash.
  resourcePlugin:
    name: statefulset
    workloadRef: {apiVersion: apps/v1, kind: StatefulSet, name: sessions}
    config:
      onAbort: rollback # Or hold, if the old revision cannot read what the new one writes.
  strategy:
    canary:
      canaryService: sessions-canary
      steps:
        - setWeight: 50
        - analysis:
            templates: [{templateName: answers-ping}]
            args: [{name: host, value: sessions-canary}]
