# The StatefulSet is an ordinary one. Only the Rollout knows about steps.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: db
spec:
  replicas: 5
  serviceName: db
  selector:
    matchLabels: {app: db}
  template:
    metadata:
      labels: {app: db}
    spec:
      containers:
        - name: db
          image: db:v1
          volumeMounts:
            - {name: data, mountPath: /data}
  volumeClaimTemplates:
    - metadata: {name: data}
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 1Gi}
---
apiVersion: argoproj.io/v1alpha1
kind: AnalysisTemplate
metadata:
  name: error-rate
spec:
  args:
    - name: revision
  metrics:
    - name: error-rate
      interval: 1s
      count: 3
      failureLimit: 1
      successCondition: result < 0.01
      provider:
        web:
          url: MONITOR_URL/error-rate?revision={{args.revision}}
          jsonPath: "{$.errorRate}"
---
apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata:
  name: db
spec:
  resourcePlugin:
    name: statefulset
    workloadRef: {apiVersion: apps/v1, kind: StatefulSet, name: db}
  strategy:
    canary:
      steps:
        - setWeight: 20
        - pause: {duration: 2s}
        - setWeight: 40
        - analysis:
            templates:
              - templateName: error-rate
            args:
              - name: revision
                valueFrom: {podTemplateHashValue: Latest}
        - setWeight: 80
        - pause: {duration: 2s}
