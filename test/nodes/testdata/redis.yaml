# A primary and a replica that keep their data in memory only. The primary hands over before it stops.
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: redis}
spec:
  replicas: 2
  selector: {matchLabels: {app: redis}}
  template:
    metadata: {labels: {app: redis}}
    spec:
      containers:
        - name: redis
          image: app:v1
          envFrom: [{configMapRef: {name: members}}]
          args:
            - bash
            - -c
            - |
              members=($MEMBERS)
              ordinal=${HOSTNAME##*-}
              # Only the very first start is as the primary.
              if [ $ordinal = 1 ] || [ -e /data/started ]; then follow="--replicaof ${members[1 - ordinal]} 6379"; fi
              touch /data/started
              exec redis-server --save '' --dir /tmp --protected-mode no --repl-diskless-sync-delay 0 --repl-timeout 10 \
                --repl-ping-replica-period 1 --replica-announce-ip ${members[ordinal]} $follow
          ports: [{containerPort: 6379}]
          # A replica is ready only once it has the data.
          readinessProbe:
            exec: {command: [sh, -c, "redis-cli info replication | grep -qE 'role:master|master_link_status:up'"]}
            periodSeconds: 1
            timeoutSeconds: 5
          lifecycle:
            preStop:
              exec:
                command:
                  - sh
                  - -c
                  - while redis-cli info replication | grep -qE 'role:master|state:(waiting|failover)'; do redis-cli failover; sleep 0.1; done
          volumeMounts: [{name: data, mountPath: /data}]
  volumeClaimTemplates:
    - metadata: {name: data}
      spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
