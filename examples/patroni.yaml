# Three PostgreSQL servers under Patroni. Replicas are updated first, each once the others have caught up, and the
# primary switches over. Use an image of your own, with patroni and PostgreSQL on its PATH and postgres as user 999.
# Change the passwords, apply this file, wait until the Rollout is Healthy, and then:
#   kubectl set image statefulset/patroni patroni=registry.example.com/patroni:2
#   kubectl argo rollouts promote patroni
apiVersion: v1
kind: Secret
metadata:
  name: patroni-postgres
stringData:
  PATRONI_SUPERUSER_PASSWORD: change-me-superuser
  PATRONI_REPLICATION_PASSWORD: change-me-replication
---
apiVersion: v1
kind: Secret
metadata:
  name: patroni-api
  labels:
    resourceplugin.argoproj.io/application-secret: "true" # Lets a Rollout use it.
stringData:
  password: change-me-api
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: patroni
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: patroni
rules:
  - {apiGroups: [""], resources: [configmaps], verbs: [get, list, watch, create, patch]}
  - {apiGroups: [""], resources: [pods], verbs: [get, list, watch, patch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: patroni
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: patroni}
subjects: [{kind: ServiceAccount, name: patroni}]
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: patroni
data:
  patroni.yaml: |
    scope: main
    kubernetes: {labels: {app: patroni}}
    restapi: {listen: 0.0.0.0:8008}
    bootstrap:
      # In synchronous mode no failover loses a write. A short loop keeps the lag that Patroni reports fresh.
      dcs: {synchronous_mode: true, loop_wait: 2, postgresql: {use_pg_rewind: true}}
      pg_hba: [host all all all scram-sha-256, host replication replicator all scram-sha-256]
    postgresql:
      listen: 0.0.0.0:5432
      data_dir: /data/postgres
      pgpass: /tmp/pgpass
      parameters: {unix_socket_directories: /tmp, shared_buffers: 16MB}
      authentication: {superuser: {username: postgres}, replication: {username: replicator}}
---
# Clients name all three, as in host=patroni-0.patroni,patroni-1.patroni,patroni-2.patroni target_session_attrs=read-write.
apiVersion: v1
kind: Service
metadata:
  name: patroni
spec:
  clusterIP: None
  selector: {app: patroni}
  ports: [{name: postgres, port: 5432}]
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: patroni
spec:
  replicas: 3
  serviceName: patroni
  selector:
    matchLabels: {app: patroni}
  template:
    metadata:
      labels: {app: patroni, cluster-name: main} # Patroni finds its members by the scope's label.
    spec:
      serviceAccountName: patroni
      enableServiceLinks: false # Patroni would read them as settings.
      securityContext: {runAsUser: 999, runAsGroup: 999, fsGroup: 999, fsGroupChangePolicy: OnRootMismatch}
      containers:
        - name: patroni
          image: registry.example.com/patroni:1
          command: [patroni, /config/patroni.yaml]
          envFrom: [{secretRef: {name: patroni-postgres}}]
          env:
            # The preset's switchover names the leader by its pod.
            - {name: PATRONI_NAME, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
            - {name: PATRONI_KUBERNETES_NAMESPACE, valueFrom: {fieldRef: {fieldPath: metadata.namespace}}}
            - {name: POD_IP, valueFrom: {fieldRef: {fieldPath: status.podIP}}}
            - {name: PATRONI_POSTGRESQL_CONNECT_ADDRESS, value: "$(POD_IP):5432"}
            - {name: PATRONI_RESTAPI_CONNECT_ADDRESS, value: "$(POD_IP):8008"}
            - {name: PATRONI_RESTAPI_USERNAME, value: admin}
            - {name: PATRONI_RESTAPI_PASSWORD, valueFrom: {secretKeyRef: {name: patroni-api, key: password}}}
          # The preset calls port 8008, which the pod must declare.
          ports: [{name: postgres, containerPort: 5432}, {name: api, containerPort: 8008}]
          readinessProbe:
            httpGet: {path: /readiness, port: api}
            periodSeconds: 1
            failureThreshold: 10
          volumeMounts: [{name: data, mountPath: /data}, {name: config, mountPath: /config}]
      volumes: [{name: config, configMap: {name: patroni}}]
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
  name: patroni
spec:
  minReadySeconds: 5 # Set it longer than a bad image takes to crash.
  resourcePlugin:
    name: statefulset
    workloadRef: {apiVersion: apps/v1, kind: StatefulSet, name: patroni}
    config:
      onAbort: rollback # Or hold, if the old version cannot read what the new one writes.
      restore: {configMaps: ["*"]} # An abort also brings back what the ConfigMap held.
    application:
      preset: patroni
      connection:
        secretName: patroni-api
        basicAuth: {username: admin, password: "{{secret.password}}"}
  strategy:
    canary:
      steps:
        - setWeight: 34
        - pause: {}
