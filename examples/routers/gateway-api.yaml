# A Gateway API route sends 5% of the requests to one canary pod of three. It needs a Gateway named "public", and the
# router plugin argoproj-labs/gatewayAPI among the controller's trafficRouterPlugins.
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
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata:
  name: web
spec:
  parentRefs: [{name: public}]
  hostnames: [web.example.com]
  rules:
    - backendRefs:
        - {name: web, port: 80, weight: 100}
        - {name: web-canary, port: 80, weight: 0}
---
# The plugin writes the route with the controller's rights.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: rollouts-gateway-api
rules:
  - apiGroups: [gateway.networking.k8s.io]
    resources: [httproutes]
    verbs: [get, list, update, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: rollouts-gateway-api
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: rollouts-gateway-api}
subjects: [{kind: ServiceAccount, name: argo-rollouts, namespace: argo-rollouts}]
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
        plugins:
          argoproj-labs/gatewayAPI: {httpRoute: web}
      steps:
        - setWeight: 5
        - pause: {}
