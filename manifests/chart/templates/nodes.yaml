{{- /* A Role cannot grant access to nodes, which DaemonSets need. */}}
{{- if .Values.namespaced }}
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: argo-rollouts-nodes-{{ .Release.Namespace }}
rules:
  - apiGroups: [""]
    resources: [nodes]
    verbs: [list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: argo-rollouts-nodes-{{ .Release.Namespace }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: argo-rollouts-nodes-{{ .Release.Namespace }}
subjects:
  - kind: ServiceAccount
    name: argo-rollouts
    namespace: {{ .Release.Namespace | quote }}
{{- end }}
