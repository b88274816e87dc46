package api

import (
	"testing"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	"github.com/stretchr/testify/assert"

	pluginapi "github.com/argoproj-labs/rollouts-resource-plugin/pkg/apis/resourceplugin/v1alpha1"
)

func TestAnEditOfTheListWaitsOnlyDuringAnUpdate(t *testing.T) {
	listing := func(stable, current string, names ...string) *Rollout {
		rollout := &Rollout{Rollout: &v1alpha1.Rollout{}, Plugin: &pluginapi.PluginSpec{Name: "statefulset"}}
		rollout.Status.StableRS, rollout.Status.CurrentPodHash = stable, current
		for _, name := range names {
			rollout.Plugin.WorkloadRefs = append(rollout.Plugin.WorkloadRefs, pluginapi.WorkloadRef{APIVersion: "apps/v1", Kind: "StatefulSet", Name: name})
		}
		return rollout
	}
	inForce := listing("1", "2", "a").WantedClaim()

	assert.Contains(t, listing("1", "2", "a", "b").WaitingEdit(inForce), "a workload that it adds is not held")
	assert.NotEmpty(t, listing("1", "2", "a", "b").WaitingEdit(inForce.Of(inForce.Members[0])), "from one workload to a list")
	assert.Empty(t, listing("1", "2", "a").WaitingEdit(inForce), "no edit")
	assert.Empty(t, listing("1", "1", "a", "b").WaitingEdit(inForce), "at rest")
	assert.Empty(t, listing("", "1", "a", "b").WaitingEdit(inForce), "no stable revision yet")
	assert.Empty(t, listing("1", "2", "a", "b").WaitingEdit(nil), "no claim yet")
}
