# An NGINX Ingress sends 5% of the requests to one canary pod of three.
# Apply this file, wait until the Rollout is Healthy, and then:
#   kubectl set image statefulset/web nginx=nginx:1.27.3
#   kubectl argo rollouts promote web
apiVersion: v1
kind: Service
metadata:
  name: web-peers
spec:
  clusterIP: None
  selector: {app: web}
  ports: [{name: http, port: 80}]
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: web
spec:
  # Leave updateStrategy out: the Rollout sets it.
  replicas: 3
  serviceName: web-peers
  selector:
    matchLabels: {app: web}
  template:
    metadata:
      labels: {app: web}
    spec:
      containers:
        - name: nginx
          image: nginx:1.27.2
          readinessProbe:
            tcpSocket: {port: 80}
          volumeMounts: [{name: data, mountPath: /var/cache/nginx}]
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
  name: web
spec:
  selector: {app: web}
  ports: [{name: http, port: 80}]
---
apiVersion: v1
kind: Service
metadata:
  name: web-canary
spec:
  selector: {app: web}
  ports: [{name: http, port: 80}]
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: web
spec:
  ingressClassName: nginx
  rules:
    - host: web.example.com
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service: {name: web, port: {name: http}}
---
apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata:
  name: web
spec:
  minReadySeconds: 5 # Set it longer than a bad image takes to crash.
  resourcePlugin:
    name: statefulset
    workloadRef: {apiVersion: apps/v1, kind: StatefulSet, name: web}
    config:
      onAbort: rollback # Or hold, if the old revision cannot read what the new one writes.
  strategy:
    canary:
      stableService: web
      canaryService: web-canary
      trafficRouting:
        nginx: {stableIngress: web}
      steps:
        - setWeight: 5
        - pause: {}
