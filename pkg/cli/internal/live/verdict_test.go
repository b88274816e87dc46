package live

import (
	"testing"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	"github.com/stretchr/testify/assert"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	pluginapi "github.com/argoproj-labs/rollouts-resource-plugin/pkg/apis/resourceplugin/v1alpha1"
)

func TestVerdict(t *testing.T) {
	const (
		healthy  = v1alpha1.RolloutPhaseHealthy
		degraded = v1alpha1.RolloutPhaseDegraded
		waiting  = v1alpha1.RolloutPhaseProgressing
	)
	builtIn, other := Target{Kind: "StatefulSet", Name: "db", BuiltIn: true}, Target{Kind: "Fleet", Name: "db"}
	live := func(uid types.UID, generation int64) *unstructured.Unstructured {
		object := &unstructured.Unstructured{}
		object.SetUID(uid)
		object.SetGeneration(generation)
		return object
	}
	for name, test := range map[string]struct {
		stated, want v1alpha1.RolloutPhase
		observed     string
		invalid      bool
		target       Target
		workload     *unstructured.Unstructured
	}{
		"current":                         {healthy, healthy, "4", false, builtIn, live("a", 4)},
		"the previous release's Healthy":  {healthy, waiting, "4", false, builtIn, live("a", 5)},
		"the previous release's Degraded": {degraded, waiting, "4", false, builtIn, live("a", 5)},
		"workload created again":          {healthy, waiting, "4", false, builtIn, live("b", 1)},
		"workload deleted":                {healthy, waiting, "4", false, builtIn, nil},
		"workload never observed":         {healthy, waiting, "", false, builtIn, live("a", 1)},
		"no status yet":                   {"", waiting, "", false, builtIn, live("a", 1)},
		"invalid spec":                    {degraded, degraded, "4", true, builtIn, live("a", 5)},
		"plugin that gives a generation":  {healthy, waiting, "4", false, other, live("b", 5)},
		"plugin with its own UIDs":        {healthy, healthy, "4", false, other, live("b", 4)},
		"plugin that gives no generation": {healthy, healthy, "", false, other, live("a", 5)},
		"workload outside Kubernetes":     {healthy, healthy, "4", false, Target{Unreadable: assert.AnError}, nil},
	} {
		rollout := &api.Rollout{Rollout: &v1alpha1.Rollout{}, Plugin: &pluginapi.PluginSpec{}}
		rollout.Status.Phase, rollout.Status.WorkloadObservedGeneration = test.stated, test.observed
		rollout.PluginStatus.WorkloadUID = "a"
		if test.invalid {
			rollout.Status.Conditions = []v1alpha1.RolloutCondition{{Type: v1alpha1.InvalidSpec}}
		}
		assert.Equal(t, test.want, (&Snapshot{Rollout: rollout, Members: []*Member{{Target: test.target, View: rollout, Workload: test.workload}}}).Verdict().Phase, name)
	}
}
