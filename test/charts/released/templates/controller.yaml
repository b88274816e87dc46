{{- $labels := dict "app.kubernetes.io/name" "argo-rollouts" "app.kubernetes.io/instance" .Release.Name "app.kubernetes.io/component" "rollouts-controller" }}
apiVersion: v1
kind: ServiceAccount
metadata: {name: argo-rollouts}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: argo-rollouts}
spec:
  replicas: 2
  selector:
    matchLabels: {{ toJson $labels }}
  template:
    metadata:
      labels: {{ toJson $labels }}
    spec:
      serviceAccountName: argo-rollouts
      containers: [{name: argo-rollouts, image: "argo-rollouts:released", args: [--loglevel=info]}]
---
apiVersion: v1
kind: ConfigMap
metadata: {name: argo-rollouts-config}
data: {stepPlugins: "[]"}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: argo-rollouts-notification-configmap}
data: {template.done: "message: '{{`{{.rollout.metadata.name}}`}} is done'"}
---
apiVersion: v1
kind: Secret
metadata: {name: argo-rollouts-notification-secret}
stringData: {slack-token: of-the-user}
