package rawrollout_test

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/rawrollout"
	pluginapi "github.com/argoproj-labs/rollouts-resource-plugin/pkg/apis/resourceplugin/v1alpha1"
)

const updating = `
apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata: {name: db, namespace: prod, annotations: {team: data}, creationTimestamp: "2026-01-02T03:04:05Z"}
spec:
  resourcePlugin:
    name: statefulset
    config: {maxUnavailable: 2, share: 0.5, restore: {configMaps: ["*"]}}
  workloadRef: {apiVersion: apps/v1, kind: StatefulSet, name: db, namespace: other}
  strategy: {canary: {steps: [{setWeight: 50}, {pause: {duration: 10}}]}}
  fieldOfALaterRelease: 9007199254740993
status:
  stableRS: v1
  canary: {resourcePluginStatus: [{index: 0, name: statefulset, phase: Running}]}
  resourcePlugin: {desiredReplicas: 4}
`

func parse(t *testing.T, text string) (*unstructured.Unstructured, *rawrollout.Rollout) {
	object := &unstructured.Unstructured{}
	require.NoError(t, yaml.Unmarshal([]byte(text), &object.Object))
	raw, err := rawrollout.Parse(api.MustMarshal(object))
	require.NoError(t, err)
	return object, raw
}

func TestNothingIsLostOnTheWayBack(t *testing.T) {
	object, raw := parse(t, updating)
	back, err := raw.Unstructured()
	require.NoError(t, err)
	assert.Equal(t, object, back)

	// This is how a notification's trigger gets the Rollout.
	want, err := json.Marshal(object)
	require.NoError(t, err)
	got, err := json.Marshal(raw)
	require.NoError(t, err)
	assert.JSONEq(t, string(want), string(got))
}

func TestTheControllerAndTheCLIDecodeAlike(t *testing.T) {
	object, raw := parse(t, updating)
	want, err := api.FromUnstructured(object)
	require.NoError(t, err)
	first, err := raw.Decode()
	require.NoError(t, err)
	require.Equal(t, want, first)

	first.Annotations["team"], first.Plugin.Config["share"], *first.Spec.Strategy.Canary.Steps[0].SetWeight = "web", 1, 99
	second, err := raw.Decode()
	require.NoError(t, err)
	assert.Equal(t, want, second, "a pass may change its copy")
}

func TestAMalformedRolloutKeepsItsBlockAndStatus(t *testing.T) {
	_, raw := parse(t, `
metadata: {name: db}
spec:
  resourcePlugin: {name: statefulset}
  template: {spec: {containers: [{resources: {limits: {cpu: lots}}}]}}
status: {stableRS: v1, abort: true}`)
	_, err := raw.Decode()
	require.ErrorContains(t, err, `reading Rollout "db": quantities must match`)
	assert.True(t, raw.Outline().Status.Abort)

	rest, err := raw.WithBlockOnly().Decode()
	require.NoError(t, err)
	assert.Equal(t, "statefulset", rest.Plugin.Name)
	assert.Equal(t, "v1", rest.Status.StableRS)
}

func TestAWrittenStatusIsReadBackWhole(t *testing.T) {
	for _, strategy := range []string{"canary", "blueGreen"} {
		_, raw := parse(t, `
metadata: {name: db}
spec: {resourcePlugin: {name: statefulset}, strategy: {`+strategy+`: {}}}
status: {canary: {currentExperiment: trial}, blueGreen: {activeSelector: v1}, stableRS: v1, resourcePlugin: {desiredReplicas: 4}}`)
		rollout, err := raw.Decode()
		require.NoError(t, err)
		rollout.PluginStatus.Moves = []pluginapi.ResourceStatus{{Name: "statefulset", Phase: "Running"}}

		back, err := raw.WithStatus(rollout.StatusJSON()).Decode()
		require.NoError(t, err)
		assert.Equal(t, rollout, back, strategy)
	}
}
