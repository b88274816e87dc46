package v1alpha1

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"
)

func TestAMistakeInAStrategyDoesNotSpoilTheList(t *testing.T) {
	scheme := runtime.NewScheme()
	require.NoError(t, AddToScheme(scheme))
	decoded, err := runtime.Decode(serializer.NewCodecFactory(scheme).UniversalDeserializer(), []byte(`{
		"apiVersion": "argoproj.io/v1alpha1", "kind": "RolloutPluginList", "items": [
			{"spec": {"strategy": {"canary": "yes"}}},
			{"spec": {"plugin": {"name": "statefulset"}}, "status": {"phase": "Paused"}}]}`))
	require.NoError(t, err)
	items := decoded.(*RolloutPluginList).Items
	require.Len(t, items, 2)
	assert.Equal(t, Object{"canary": "yes"}, items[0].Spec.Strategy)
	assert.Equal(t, RolloutPluginPaused, items[1].Status.Phase)
}

func TestACopySharesNoFreeFormObject(t *testing.T) {
	const text = `{"spec": {"resourcePlugin": {"name": "a/b", "config": {"nested": {"n": 1}}}},
		"status": {"resourcePlugin": {}, "canary": {"resourcePluginStatus": [
			{"index": 1, "name": "a/b", "phase": "Running", "startedAt": "2025-01-02T03:04:05Z", "status": {"nested": {"n": 1}}}]}}}`
	var original RolloutFields
	require.NoError(t, json.Unmarshal([]byte(text), &original))

	clone := original.DeepCopy()
	require.Equal(t, &original, clone)
	entry := clone.Status.Canary.ResourcePluginStatus[0]
	clear(clone.Spec.ResourcePlugin.Config["nested"].(map[string]any))
	clear(entry.Status["nested"].(map[string]any))
	entry.StartedAt.Reset()

	after, err := json.Marshal(original)
	require.NoError(t, err)
	assert.JSONEq(t, text, string(after))
}
