{{- range list "stable" "canary" }}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ . }}
spec:
  selector: {app: app}
  ports: [{name: http, port: 80}]
{{- end }}
