apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: patroni}
rules:
  - {apiGroups: [""], resources: [configmaps, pods], verbs: [get, list, watch, create, patch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: patroni}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: patroni}
subjects: [{kind: ServiceAccount, name: default}]
---
apiVersion: v1
kind: ConfigMap
metadata: {name: patroni}
data:
  patroni.yaml: |
    scope: numbers
    kubernetes: {labels: {app: patroni}}
    restapi: {listen: 0.0.0.0:8008}
    bootstrap:
      # In synchronous mode no failover loses a write, so a lost one is a fault.
      dcs: {synchronous_mode: true, loop_wait: 2, postgresql: {use_pg_rewind: true}}
      initdb: [no-sync, {auth: trust}]
      pg_hba: [host all all all trust, host replication all all trust]
      post_bootstrap: psql -c "CREATE TABLE numbers (number int)"
    postgresql:
      listen: 0.0.0.0:5432
      data_dir: /data/postgres
      parameters: {unix_socket_directories: /tmp, shared_buffers: 16MB}
      authentication: {superuser: {username: postgres}, replication: {username: replicator}}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: patroni}
spec:
  replicas: 3
  selector: {matchLabels: {app: patroni}}
  template:
    # Patroni finds its members by the scope's label.
    metadata: {labels: {app: patroni, cluster-name: numbers}}
    spec:
      enableServiceLinks: false # Patroni would read them as settings.
      containers:
        - name: patroni
          image: app:v1
          envFrom: [{configMapRef: {name: members}}]
          env:
            - {name: CRASH_AFTER, value: "20"}
            - {name: PATRONI_KUBERNETES_NAMESPACE, valueFrom: {fieldRef: {fieldPath: metadata.namespace}}}
          args:
            - bash
            - -c
            - |
              members=($MEMBERS)
              self=${members[${HOSTNAME##*-}]}
              export HOME=/tmp PATH=$(echo /usr/lib/postgresql/*/bin):$PATH PATRONI_NAME=$HOSTNAME \
                PATRONI_RESTAPI_CONNECT_ADDRESS=$self:8008 PATRONI_POSTGRESQL_CONNECT_ADDRESS=$self:5432
              chown postgres /data
              exec /usr/bin/setpriv --reuid 999 --regid 999 --clear-groups patroni /config/patroni.yaml
          ports: [{containerPort: 5432}, {containerPort: 8008}]
          readinessProbe: {httpGet: {path: /readiness, port: 8008}, periodSeconds: 1, failureThreshold: 10}
          volumeMounts: [{name: data, mountPath: /data}, {name: config, mountPath: /config}]
      volumes: [{name: config, configMap: {name: patroni}}]
  volumeClaimTemplates:
    - metadata: {name: data}
      spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
