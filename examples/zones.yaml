# Three zones as one release: one pod, a pause, and then a whole zone at a time. Two zones are never down together.
# Apply this file, wait until the Rollout is Healthy, and then:
#   kubectl set image statefulset --selector app=cache memcached=memcached:1.6.38
#   kubectl argo rollouts promote cache
apiVersion: v1
kind: Service
metadata:
  name: cache-peers
spec:
  clusterIP: None
  selector: {app: cache}
  ports: [{name: memcached, port: 11211}]
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: cache-zone-a
  labels: {app: cache}
spec:
  # Leave updateStrategy out: the Rollout sets it.
  replicas: 2
  serviceName: cache-peers
  podManagementPolicy: Parallel
  selector:
    matchLabels: {app: cache, zone: a}
  template:
    metadata:
      labels: {app: cache, zone: a}
    spec:
      # Give each set a nodeSelector for its zone here, such as {topology.kubernetes.io/zone: eu-west-1a}.
      containers:
        - name: memcached
          image: memcached:1.6.37
          readinessProbe:
            tcpSocket: {port: 11211}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: cache-zone-b
  labels: {app: cache}
spec:
  replicas: 2
  serviceName: cache-peers
  podManagementPolicy: Parallel
  selector:
    matchLabels: {app: cache, zone: b}
  template:
    metadata:
      labels: {app: cache, zone: b}
    spec:
      containers:
        - name: memcached
          image: memcached:1.6.37
          readinessProbe:
            tcpSocket: {port: 11211}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: cache-zone-c
  labels: {app: cache}
spec:
  replicas: 2
  serviceName: cache-peers
  podManagementPolicy: Parallel
  selector:
    matchLabels: {app: cache, zone: c}
  template:
    metadata:
      labels: {app: cache, zone: c}
    spec:
      containers:
        - name: memcached
          image: memcached:1.6.37
          readinessProbe:
            tcpSocket: {port: 11211}
---
apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata:
  name: cache
spec:
  minReadySeconds: 2 # Set it longer than a bad image takes to crash.
  resourcePlugin:
    name: statefulset
    workloadRefs: # In the order of the update.
      - {apiVersion: apps/v1, kind: StatefulSet, name: cache-zone-a}
      - {apiVersion: apps/v1, kind: StatefulSet, name: cache-zone-b}
      - {apiVersion: apps/v1, kind: StatefulSet, name: cache-zone-c}
    settle: 5s # Templates that change within this time of each other are one release.
    config:
      maxUnavailable: 100% # Within one member.
  strategy:
    canary:
      steps:
        - setWeight: 17
        - pause: {}
