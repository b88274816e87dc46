# A database. Its pods answer calls, and the one that leads has the label role=primary.
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: db}
spec:
  replicas: 5
  podManagementPolicy: Parallel
  selector: {matchLabels: {app: db}}
  template:
    metadata: {labels: {app: db}}
    spec:
      containers:
        - name: db
          image: example/db:1.0
          ports: [{name: http, containerPort: 7801}]
          readinessProbe: {httpGet: {port: http, path: /status}}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: db}
spec:
  maxUnavailable: 1
  selector: {matchLabels: {app: db}}
---
apiVersion: argoproj.io/v1alpha1
kind: AnalysisTemplate
metadata: {name: error-rate}
spec:
  args: [{name: revision}]
  metrics:
    - name: error-rate
      interval: 1s
      count: 10
      failureLimit: 2
      successCondition: result < 0.01
      provider:
        web: {url: "MONITOR_URL/error-rate?revision={{args.revision}}", jsonPath: "{$.errorRate}"}
---
apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata: {name: db}
spec:
  resourcePlugin:
    name: statefulset
    workloadRef: {apiVersion: apps/v1, kind: StatefulSet, name: db}
    application:
      leader: {matchLabels: {role: primary}}
      checks:
        - {name: caught-up, http: {port: http, path: /status}, condition: result.lag < 1000}
      handover:
        http: {port: http, path: /switchover, json: {candidate: "{{successor.name}}"}}
  strategy:
    canary:
      steps:
        - setWeight: 20
        - analysis:
            templates: [{templateName: error-rate}]
            args: [{name: revision, valueFrom: {podTemplateHashValue: Latest}}]
        - setWeight: 40
        - pause: {}
        - setWeight: 80
        - pause: {duration: 5s}
---
# A StatefulSet that has no Rollout, for `adopt`.
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: cache}
spec:
  replicas: 3
  minReadySeconds: 1
  podManagementPolicy: Parallel
  selector: {matchLabels: {app: cache}}
  template:
    metadata: {labels: {app: cache}}
    spec:
      containers:
        - {name: cache, image: "example/cache:1.0", readinessProbe: {tcpSocket: {port: 11211}}}
---
# Three zones, released as one and a whole zone at a time.
apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata: {name: ingester, namespace: metrics}
spec:
  resourcePlugin:
    name: statefulset
    workloadRefs:
      - {apiVersion: apps/v1, kind: StatefulSet, name: ingester-zone-a}
      - {apiVersion: apps/v1, kind: StatefulSet, name: ingester-zone-b}
      - {apiVersion: apps/v1, kind: StatefulSet, name: ingester-zone-c}
    config: {maxUnavailable: 100%}
  strategy:
    canary:
      steps: [{setWeight: 34}, {pause: {}}, {setWeight: 67}, {pause: {duration: 5s}}]
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: ingester-zone-a, namespace: metrics}
spec:
  replicas: 3
  podManagementPolicy: Parallel
  selector: {matchLabels: {app: ingester, zone: a}}
  template:
    metadata: {labels: {app: ingester, zone: a}}
    spec:
      nodeSelector: {topology.kubernetes.io/zone: zone-a}
      containers: [{name: ingester, image: "example/ingester:1.0"}]
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: ingester-zone-b, namespace: metrics}
spec:
  replicas: 3
  podManagementPolicy: Parallel
  selector: {matchLabels: {app: ingester, zone: b}}
  template:
    metadata: {labels: {app: ingester, zone: b}}
    spec:
      nodeSelector: {topology.kubernetes.io/zone: zone-b}
      containers: [{name: ingester, image: "example/ingester:1.0"}]
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: ingester-zone-c, namespace: metrics}
spec:
  replicas: 3
  podManagementPolicy: Parallel
  selector: {matchLabels: {app: ingester, zone: c}}
  template:
    metadata: {labels: {app: ingester, zone: c}}
    spec:
      nodeSelector: {topology.kubernetes.io/zone: zone-c}
      containers: [{name: ingester, image: "example/ingester:1.0"}]
---
# A node agent.
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: agent, namespace: logging}
spec:
  selector: {matchLabels: {app: agent}}
  template:
    metadata: {labels: {app: agent}}
    spec:
      containers: [{name: agent, image: "example/agent:1.0"}]
---
apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata: {name: agent, namespace: logging}
spec:
  resourcePlugin:
    name: daemonset
    workloadRef: {apiVersion: apps/v1, kind: DaemonSet, name: agent}
  strategy:
    canary:
      steps: [{setWeight: 17}, {pause: {}}, {setWeight: 50}, {pause: {duration: 10s}}]
---
# An ordinary Rollout, which has no plugin.
apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata: {name: web, namespace: shop}
spec:
  replicas: 4
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers: [{name: web, image: "example/web:1.0"}]
  strategy:
    canary:
      steps: [{setWeight: 25}, {pause: {}}]
