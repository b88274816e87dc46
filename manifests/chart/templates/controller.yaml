{{- /* The objects are those of the install manifests, with the values put in. */}}
{{- $values := .Values }}
{{- $namespace := .Release.Namespace }}
{{- /* A Deployment's selector cannot change, so one that is taken over keeps its own. */}}
{{- $running := lookup "apps/v1" "Deployment" $namespace "argo-rollouts" }}
{{- $selector := dig "spec" "selector" "matchLabels" (dict "app.kubernetes.io/name" "argo-rollouts") $running }}

{{- range .Files.Get (ternary "files/namespaced.yaml" "files/cluster-wide.yaml" $values.namespaced) | splitList "\n---\n" }}
{{- $object := fromYaml . }}
{{- if not (hasPrefix "Cluster" $object.kind) }}
  {{- $_ := set $object.metadata "namespace" $namespace }}
{{- end }}
{{- range $object.subjects }}
  {{- $_ := set . "namespace" $namespace }}
{{- end }}

{{- if and $object.rules (eq $object.metadata.name "argo-rollouts-resource-plugin") }}
  {{- $_ := set $object "rules" (concat $object.rules $values.extraRules) }}
  {{- if $values.restoreSecrets }}
    {{- $_ := set $object "rules" (concat $object.rules ($.Files.Get "files/restore-secrets.yaml" | fromYaml).rules) }}
  {{- end }}
{{- else if and (eq $object.kind "ServiceAccount") $values.serviceAccountAnnotations }}
  {{- $_ := set $object.metadata "annotations" $values.serviceAccountAnnotations }}
{{- else if eq $object.kind "Service" }}
  {{- $_ := set $object.spec "selector" $selector }}
{{- else if eq $object.kind "Deployment" }}
  {{- $pod := $object.spec.template }}
  {{- $container := first $pod.spec.containers }}
  {{- $_ := set $object.spec "replicas" $values.replicas }}
  {{- $_ := set $object.spec.selector "matchLabels" $selector }}
  {{- $_ := set $pod.metadata "labels" $selector }}
  {{- /* Router, metric and step plugins are read only at the start. */}}
  {{- $_ := set $pod.metadata "annotations" (dict "checksum/plugins" (include "plugins" $ | sha256sum)) }}
  {{- $_ := set $container "args" (concat (default list $container.args) $values.extraArgs | default nil) }}
  {{- range $field := list "image" "imagePullPolicy" "resources" "env" }}
    {{- with get $values $field }}{{ $_ := set $container $field . }}{{ end }}
  {{- end }}
  {{- range $field := list "imagePullSecrets" "nodeSelector" "tolerations" "affinity" }}
    {{- with get $values $field }}{{ $_ := set $pod.spec $field . }}{{ end }}
  {{- end }}
{{- end }}
---
{{ toYaml $object }}
{{- end }}
