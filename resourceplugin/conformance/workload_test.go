package conformance

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/client-go/rest"

	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
)

const manifest = `apiVersion: example.com/v1
kind: Group
spec:
  leader: {containers: [{image: "registry.example.com:5000/app:v1"}, {image: "proxy:v1.2"}]}
  worker: {initContainers: [{image: "setup:v1"}], note: "app:v1"}
`

func parse(manifest string) error {
	_, err := Workload{Cluster: &rest.Config{}, New: func() resourceplugin.ResourcePlugin { return nil }, Pods: 3, Manifest: manifest}.parse()
	return err
}

func TestAnUnusableWorkloadIsRefused(t *testing.T) {
	require.NoError(t, parse(manifest))
	require.NoError(t, parse("\ufeff"+strings.ReplaceAll(manifest, "\n", "\r\n")))
	assert.ErrorContains(t, parse(""), "must be the workload")
	assert.ErrorContains(t, parse("kind: Service\n---\n"+manifest), "must be the workload")
	assert.ErrorContains(t, parse(strings.ReplaceAll(manifest, ":v1", ":latest")), "an image with the tag v1")
	assert.ErrorContains(t, parse("spec: {"), "not YAML")
	_, err := Workload{Manifest: manifest}.parse()
	assert.ErrorContains(t, err, "set Cluster, New, Manifest and Pods")
}

func TestAnEditChangesOnlyTheImagesThatHaveAVersion(t *testing.T) {
	specWith := func(version string) map[string]any {
		return map[string]any{"note": "app:v1", "containers": []any{
			map[string]any{"image": "registry.example.com:5000/app:" + version}, map[string]any{"image": "proxy:v1.2"},
		}}
	}
	spec := specWith("v1")
	assert.Equal(t, 1, retag(spec, "v2"))
	assert.Equal(t, specWith("v2"), spec)
}
