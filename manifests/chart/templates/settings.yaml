{{- /*
The controller's two ConfigMaps and its Secret are the user's, and this chart touches them in two cases only.

Helm deletes what an earlier chart of the same release had and this one lacks. So such an object is written once more,
with its data and with the annotation that makes Helm leave it alone from then on.

The plugins among the values set their own keys of argo-rollouts-config. An annotation lists those keys, so that one
which leaves the values is removed.
*/}}
{{- $keysAnnotation := "resourceplugin.argoproj.io/keys-from-values" }}
{{- $kinds := dict "argo-rollouts-config" "ConfigMap" "argo-rollouts-notification-configmap" "ConfigMap" "argo-rollouts-notification-secret" "Secret" }}
{{- range $name, $kind := $kinds }}
{{- $live := lookup "v1" $kind $.Release.Namespace $name }}
{{- $annotations := dig "metadata" "annotations" dict $live }}
{{- $data := dig "data" dict $live }}
{{- $wouldBeDeleted := and (eq (get $annotations "meta.helm.sh/release-name") $.Release.Name) (ne (get $annotations "helm.sh/resource-policy") "keep") }}
{{- $earlierKeys := get $annotations $keysAnnotation }}
{{- range splitList "," $earlierKeys }}
  {{- $_ := unset $data . }}
{{- end }}
{{- if and $.Values.leaderWorkerSet (not $.Values.plugins.resourcePlugins) (get $data "resourcePlugins" | trim) }}
  {{- fail "leaderWorkerSet would replace your own resourcePlugins in the ConfigMap argo-rollouts-config: move them to the value plugins.resourcePlugins" }}
{{- end }}
{{- $keys := list }}
{{- range $key, $plugins := include "plugins" $ | fromJson }}
  {{- if and $plugins (eq $name "argo-rollouts-config") }}
    {{- $_ := set $data $key (toYaml $plugins) }}
    {{- $keys = append $keys $key }}
  {{- end }}
{{- end }}
{{- if or $wouldBeDeleted $earlierKeys $keys }}
---
apiVersion: v1
kind: {{ $kind }}
metadata:
  name: {{ $name }}
  namespace: {{ $.Release.Namespace | quote }}
  annotations:
    helm.sh/resource-policy: keep
    {{ $keysAnnotation }}: {{ join "," $keys | quote }}
data: {{ toJson $data }}
{{- end }}
{{- end }}
