package adopt

import (
	"strings"
	"text/template"

	"sigs.k8s.io/yaml"
)

// rolloutFields are the parts of the Rollout that depend on the workload.
type rolloutFields struct {
	Name, Namespace, Plugin, Kind, Preset string
	Workloads                             []string
	HasClaims, ReadsConfigMaps            bool
	Stages                                []stage
}

// The Rollout is a template and not a marshalled object, because the choices that are left to its user stand in comments.
var rolloutTemplate = template.Must(template.New("rollout").Funcs(template.FuncMap{"text": asText}).Parse(`# Commit this by itself: a change of image that is applied before the Rollout is Healthy may skip the steps.
apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata:
  name: {{text .Name}}
  namespace: {{text .Namespace}}
spec:
  resourcePlugin:
    name: {{.Plugin}}
{{- if eq (len .Workloads) 1}}
    workloadRef:
      apiVersion: apps/v1
      kind: {{.Kind}}
      name: {{text (index .Workloads 0)}}
{{- else}}
    workloadRefs: # in this order, and never two at once
{{- range .Workloads}}
      - {apiVersion: apps/v1, kind: {{$.Kind}}, name: {{text .}}}
{{- end}}
{{- end}}
{{- if .HasClaims}}
    # An abort runs the old revision on data that the new one has written. Where that is unsafe, choose "hold".
{{- end}}
{{- if .ReadsConfigMaps}}
    # With "restore", an abort also brings back what the ConfigMaps held.
{{- end}}
{{- if and .HasClaims .ReadsConfigMaps}}
    # config: {onAbort: rollback, restore: {configMaps: ["*"]}}
{{- else if .HasClaims}}
    # config: {onAbort: rollback}
{{- else if .ReadsConfigMaps}}
    # config: {restore: {configMaps: ["*"]}}
{{- end}}
{{- if .Preset}}
    # With this the leader goes last and hands over first. A password or TLS needs a "connection" beside the preset.
{{- if eq .Preset "redis"}}
    # It is not for Sentinel or cluster mode.
{{- end}}
    # application: {preset: {{.Preset}}}
{{- end}}
  strategy:
    canary:
      steps:
{{- range .Stages}}
{{- if .Weight}}
        - setWeight: {{.Weight}} # {{.Pods}} of {{.Total}} pods
{{- end}}
{{- if .Pause}}
        - pause: {duration: {{.Pause}}}
{{- else}}
        - pause: {} # until "kubectl argo rollouts promote"
{{- end}}
{{- end}}
`))

// asText quotes a name such as 123 or "no", which YAML would read as another type.
func asText(name string) (string, error) {
	line, err := yaml.Marshal(name)
	return strings.TrimSpace(string(line)), err
}

func render(fields rolloutFields) (string, error) {
	var manifest strings.Builder
	err := rolloutTemplate.Execute(&manifest, fields)
	return manifest.String(), err
}
