{{/* The file of the hold policy that the cluster can take, or nothing. */}}
{{- define "holdPolicyFile" -}}
{{- if .Capabilities.APIVersions.Has "admissionregistration.k8s.io/v1/MutatingAdmissionPolicy" -}}
files/hold-policy.yaml
{{- else if .Capabilities.APIVersions.Has "admissionregistration.k8s.io/v1beta1/MutatingAdmissionPolicy" -}}
files/hold-policy-v1beta1.yaml
{{- end -}}
{{- end -}}
