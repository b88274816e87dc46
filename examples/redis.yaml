# A Redis primary and two replicas that keep their data in memory only. Replicas are updated first, each once the others
# have the data, and the primary hands over. Nothing here replaces a primary that crashes: for that, run
# REPLICAOF NO ONE on a replica.
# Change the password, apply this file, wait until the Rollout is Healthy, and then:
#   kubectl set image statefulset/redis redis=redis:7.4.2
#   kubectl argo rollouts promote redis
apiVersion: v1
kind: Secret
metadata:
  name: redis
  labels:
    resourceplugin.argoproj.io/application-secret: "true" # Lets a Rollout use it.
stringData:
  password: change-me
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: redis
data:
  # A handover tells neither the other replica nor a restarted pod where the primary is now, so each looks for it.
  start.sh: |
    follow_primary() {
      for peer in redis-0.redis redis-1.redis redis-2.redis; do
        if timeout 1 redis-cli -h $peer info replication 2>/dev/null | grep -q role:master; then
          redis-cli replicaof $peer 6379
          return
        fi
      done
    }
    while sleep 0.5; do
      if redis-cli info replication | grep -q master_link_status:down; then follow_primary; fi
    done &

    # An empty primary would empty its replicas. So only the very first start is as one, and any other follows nobody yet.
    role="--replicaof 127.0.0.1 1"
    if [ "$(hostname)" = redis-0 ] && [ ! -e /data/started ]; then role=; fi
    touch /data/started
    exec redis-server $role --save '' --dir /tmp --requirepass "$REDISCLI_AUTH" --masterauth "$REDISCLI_AUTH" \
      --repl-diskless-sync-delay 0 --repl-timeout 10 --repl-ping-replica-period 1
  # This is for a node drain, in which no Rollout hands over.
  stop.sh: |
    while redis-cli info replication | grep -qE 'role:master|failover-in-progress'; do
      redis-cli failover timeout 2000
      sleep 0.1
    done
---
# Clients write to whichever of redis-0.redis, redis-1.redis and redis-2.redis does not answer READONLY.
apiVersion: v1
kind: Service
metadata:
  name: redis
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: {app: redis}
  ports: [{name: redis, port: 6379}]
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: redis
spec:
  replicas: 3
  serviceName: redis
  podManagementPolicy: Parallel # No replica is ready without the primary, which may be any pod.
  selector:
    matchLabels: {app: redis}
  template:
    metadata:
      labels: {app: redis}
    spec:
      containers:
        - name: redis
          image: redis:7.4.1
          command: [sh, /scripts/start.sh]
          env:
            - {name: REDISCLI_AUTH, valueFrom: {secretKeyRef: {name: redis, key: password}}}
          # The preset calls port 6379, which the pod must declare.
          ports: [{name: redis, containerPort: 6379}]
          readinessProbe:
            exec:
              command: [sh, -c, "redis-cli info replication | grep -qE 'role:master|master_link_status:up'"]
            periodSeconds: 1
            timeoutSeconds: 5
          lifecycle:
            preStop:
              exec: {command: [sh, /scripts/stop.sh]}
          volumeMounts: [{name: data, mountPath: /data}, {name: scripts, mountPath: /scripts}]
      volumes: [{name: scripts, configMap: {name: redis}}]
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
  name: redis
spec:
  minReadySeconds: 5 # Set it longer than a bad image takes to crash.
  resourcePlugin:
    name: statefulset
    workloadRef: {apiVersion: apps/v1, kind: StatefulSet, name: redis}
    config:
      onAbort: rollback # Or hold, if the old version cannot load a copy from the new one.
      restore: {configMaps: ["*"]} # An abort also brings back what the ConfigMap held.
    application:
      preset: redis
      connection:
        secretName: redis
        sendFirst: "AUTH {{secret.password}}\r\n"
  strategy:
    canary:
      steps:
        - setWeight: 34
        - pause: {}
