{{- $monitoring := .Values.monitoring }}
{{- if $monitoring.serviceMonitor }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: argo-rollouts
  namespace: {{ .Release.Namespace | quote }}
  labels: {{ toJson $monitoring.labels }}
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: argo-rollouts-metrics}
  endpoints:
    # The label "namespace" must stay the Rollout's, and not become the controller's.
    - {port: metrics, honorLabels: true}
{{- end }}
{{- if $monitoring.alerts }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: argo-rollouts
  namespace: {{ .Release.Namespace | quote }}
  labels: {{ toJson $monitoring.labels }}
spec:
  {{- .Files.Get "files/alerts.yaml" | nindent 2 }}
{{- end }}
{{- if $monitoring.dashboard }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: argo-rollouts-dashboard
  namespace: {{ .Release.Namespace | quote }}
  labels: {{ merge (dict) $monitoring.labels (dict "grafana_dashboard" "1") | toJson }}
data:
  rollouts-resource-plugin.json: {{ .Files.Get "files/dashboard.json" | toJson }}
{{- end }}
