{{/* The file of the hold policy that the cluster can take, or nothing. */}}
{{- define "holdPolicyFile" -}}
{{- if .Capabilities.APIVersions.Has "admissionregistration.k8s.io/v1/MutatingAdmissionPolicy" -}}
files/hold-policy.yaml
{{- else if .Capabilities.APIVersions.Has "admissionregistration.k8s.io/v1beta1/MutatingAdmissionPolicy" -}}
files/hold-policy-v1beta1.yaml
{{- end -}}
{{- end -}}

{{- /* The lists of plugins, as JSON, with those of the image that the values turn on. */}}
{{- define "plugins" }}
{{- $plugins := deepCopy .Values.plugins }}
{{- if .Values.leaderWorkerSet }}
{{- $entry := dict "name" "argoproj-labs/leaderworkerset" "location" "file:///bin/leaderworkerset-plugin" }}
{{- $_ := set $plugins "resourcePlugins" (append (default list $plugins.resourcePlugins) $entry) }}
{{- end }}
{{- toJson $plugins }}
{{- end }}
