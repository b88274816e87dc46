apiVersion: apps/v1
kind: StatefulSet
metadata: {name: web}
spec:
  replicas: 3
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers:
        - name: web
          image: app:v1
          args: [sh, -c, "cd /tmp; echo $VERSION | tee index.html weighted main next; trap 'exit 0' TERM; httpd -f -p 8080 & wait"]
          readinessProbe: {httpGet: {port: 8080}, periodSeconds: 1, timeoutSeconds: 5}
          # Traefik takes in changes at most once in two seconds, and later on a busy machine.
          lifecycle: {preStop: {sleep: {seconds: 6}}}
---
apiVersion: v1
kind: Service
metadata: {name: web}
spec: {selector: {app: web}, ports: [{port: 8080}]}
---
apiVersion: v1
kind: Service
metadata: {name: web-next}
spec: {selector: {app: web}, ports: [{port: 8080}]}
---
apiVersion: traefik.io/v1alpha1
kind: TraefikService
metadata: {name: web}
spec:
  weighted:
    services: [{name: web, port: 8080, weight: 100}, {name: web-next, port: 8080, weight: 0}]
---
apiVersion: traefik.io/v1alpha1
kind: IngressRoute
metadata: {name: web}
spec:
  routes:
    - {match: Path(`/weighted`), services: [{kind: TraefikService, name: web}]}
    - {match: Path(`/main`), services: [{name: web, port: 8080}]}
    - {match: Path(`/next`), services: [{name: web-next, port: 8080}]}
