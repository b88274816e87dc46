{{- if .Values.sharedResources }}
{{ .Files.Get "files/shared.yaml" }}
{{- if .Values.policies.guard }}
---
{{ .Files.Get "files/guard.yaml" }}
{{- end }}
{{- if and .Values.policies.hold (include "holdPolicyFile" .) }}
---
{{ .Files.Get (include "holdPolicyFile" .) }}
{{- end }}
{{- end }}
