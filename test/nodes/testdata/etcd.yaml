apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: etcd}
spec:
  maxUnavailable: 1
  selector: {matchLabels: {app: etcd}}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: etcd}
spec:
  replicas: 3
  # No member is ready without another.
  podManagementPolicy: Parallel
  selector: {matchLabels: {app: etcd}}
  template:
    metadata: {labels: {app: etcd}}
    spec:
      enableServiceLinks: false # etcd would read them as settings.
      containers:
        - name: etcd
          image: app:v1
          envFrom: [{configMapRef: {name: members}}]
          args:
            - bash
            - -c
            - |
              members=($MEMBERS)
              self=${members[${HOSTNAME##*-}]}
              for i in ${!members[@]}; do peers+=,etcd-$i=http://${members[i]}:2380; done
              exec etcd --name $HOSTNAME --data-dir /data/etcd --initial-cluster ${peers#,} \
                --listen-peer-urls http://0.0.0.0:2380 --initial-advertise-peer-urls http://$self:2380 \
                --listen-client-urls http://0.0.0.0:2379 --advertise-client-urls http://$self:2379
          ports: [{containerPort: 2379}, {containerPort: 2380}]
          # The answer is 200 only with a quorum. A lost leader is replaced well within the threshold.
          readinessProbe: {httpGet: {path: /health, port: 2379}, periodSeconds: 1, failureThreshold: 6}
          volumeMounts: [{name: data, mountPath: /data}]
  volumeClaimTemplates:
    - metadata: {name: data}
      spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
