# Three etcd members. Followers are updated first, each once the others have caught up, and the leader hands over.
# Apply this file, wait until the Rollout is Healthy, and then:
#   kubectl set image statefulset/etcd etcd=gcr.io/etcd-development/etcd:v3.6.4
#   kubectl argo rollouts promote etcd
apiVersion: v1
kind: Service
metadata:
  name: etcd
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: {app: etcd}
  ports: [{name: client, port: 2379}, {name: peer, port: 2380}]
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: etcd
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app: etcd}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: etcd
spec:
  replicas: 3
  serviceName: etcd
  podManagementPolicy: Parallel # No member is ready without another.
  selector:
    matchLabels: {app: etcd}
  template:
    metadata:
      labels: {app: etcd}
    spec:
      enableServiceLinks: false # etcd would read them as settings.
      containers:
        - name: etcd
          image: gcr.io/etcd-development/etcd:v3.6.3
          env:
            - {name: POD, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
          command:
            - etcd
            - --name=$(POD)
            - --data-dir=/data/etcd
            - --initial-cluster=etcd-0=http://etcd-0.etcd:2380,etcd-1=http://etcd-1.etcd:2380,etcd-2=http://etcd-2.etcd:2380
            - --listen-peer-urls=http://0.0.0.0:2380
            - --initial-advertise-peer-urls=http://$(POD).etcd:2380
            - --listen-client-urls=http://0.0.0.0:2379
            - --advertise-client-urls=http://$(POD).etcd:2379
            - --pre-vote # A member that is cut off then starts no election. This is the default from 3.5 on.
          # The preset calls port 2379, which the pod must declare.
          ports: [{name: client, containerPort: 2379}, {name: peer, containerPort: 2380}]
          # The answer is 200 only with a quorum. A lost leader is replaced well within the threshold.
          readinessProbe:
            httpGet: {path: /health, port: client}
            periodSeconds: 1
            failureThreshold: 6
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
  name: etcd
spec:
  minReadySeconds: 5 # Set it longer than a bad image takes to crash.
  resourcePlugin:
    name: statefulset
    workloadRef: {apiVersion: apps/v1, kind: StatefulSet, name: etcd}
    config:
      onAbort: rollback # Or hold, if the old version cannot read what the new one writes.
    application:
      preset: etcd
  strategy:
    canary:
      steps:
        - setWeight: 34
        - pause: {}
