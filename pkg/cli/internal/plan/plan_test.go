package plan

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/forecast"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
	"github.com/argoproj-labs/rollouts-resource-plugin/rollout/preview"
)

// stalled moves nothing while a unit is being replaced, or is down.
type stalled struct {
	*counted
	isReplacing, isDown bool
}

func (s *stalled) Answer(r *v1alpha1.Rollout, goal *resourceplugin.Goal, aborting bool, now time.Time) (resourceplugin.ResourceResult, []forecast.Taken) {
	if goal == nil || (!s.isReplacing && !s.isDown) {
		return s.counted.Answer(r, goal, aborting, now)
	}
	result, _ := s.counted.Answer(r, nil, aborting, now)
	if result.Phase, result.Message = resourceplugin.PhaseRunning, "down"; s.isReplacing {
		result.Message = "replacing"
	}
	return result, nil
}

func (s *stalled) FinishReplacements() (was bool) {
	was, s.isReplacing = s.isReplacing, false
	return was
}

func (s *stalled) Heal() (was bool) {
	was, s.isDown = s.isDown, false
	return was
}

func (s *stalled) Clone() forecast.Workload {
	return &stalled{s.counted.Clone().(*counted), s.isReplacing, s.isDown}
}

func TestWhatCountsAsABlocker(t *testing.T) {
	predict := func(updated int32, isDown bool) forecast.Plan {
		var object unstructured.Unstructured
		require.NoError(t, yaml.Unmarshal([]byte(`{apiVersion: argoproj.io/v1alpha1, kind: Rollout, metadata: {name: db},
			spec: {resourcePlugin: {name: statefulset, workloadRef: {apiVersion: apps/v1, kind: StatefulSet, name: db}},
				strategy: {canary: {steps: [{setWeight: 50}, {pause: {}}]}}},
			status: {stableRS: a, currentPodHash: b, currentStepIndex: 0, resourcePlugin: {workloadUID: u}}}`), &object))
		rollout, err := api.FromUnstructured(&object)
		require.NoError(t, err)
		units := &counted{uid: "u", revision: "b", total: 4, units: map[string]int32{"a": 4 - updated, "b": updated}}
		return preview.Predict(forecast.Input{Rollout: rollout, Workloads: map[string]forecast.Workload{"db": &stalled{units, true, isDown}}, Now: time.Now()})
	}
	replacing := predict(1, false)
	assert.Empty(t, replacing.Blockers)
	assert.Empty(t, replacing.AbortNow.Blockers)
	encoded, err := json.Marshal(replacing)
	require.NoError(t, err)
	assert.Contains(t, string(encoded), `"warnings":[]`)
	assert.NotContains(t, string(encoded), "null")

	down := predict(1, true)
	assert.Equal(t, []forecast.Blocker{{Step: "Step 1/2, setWeight: 50", Message: "down"}}, down.Blockers)
	assert.Equal(t, []string{"down"}, down.AbortNow.Blockers)
	assert.Empty(t, predict(0, true).AbortNow.Blockers, "no unit has to go back")
}
