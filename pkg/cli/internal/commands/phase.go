package commands

import (
	"fmt"
	"strconv"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	"github.com/argoproj/argo-rollouts/utils/conditions"
	rolloututil "github.com/argoproj/argo-rollouts/utils/rollout"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
)

// verdict is a phase and its message.
type verdict struct {
	phase   v1alpha1.RolloutPhase
	message string
}

func (v verdict) String() string {
	if v.message == "" {
		return string(v.phase)
	}
	return fmt.Sprintf("%s - %s", v.phase, v.message)
}

func (v verdict) final() bool {
	return v.phase == v1alpha1.RolloutPhaseHealthy || v.phase == v1alpha1.RolloutPhaseDegraded
}

func progressing(format string, args ...any) verdict {
	return verdict{v1alpha1.RolloutPhaseProgressing, fmt.Sprintf(format, args...)}
}

// judge returns the Rollout's phase, unless that is about an earlier state of the workload. The target is zero
// when there is none to read, and the workload nil when it does not exist.
func judge(rollout *api.Rollout, t target, workload *unstructured.Unstructured) verdict {
	if rollout.Status.Phase == "" {
		return progressing("waiting for the controller to see the Rollout")
	}
	var stated verdict
	stated.phase, stated.message = rolloututil.GetRolloutPhase(rollout.Rollout)
	// The controller does not look at the workload of an invalid Rollout, so waiting for that would never end.
	invalid := conditions.GetRolloutCondition(rollout.Status, v1alpha1.InvalidSpec) != nil
	if invalid || stated.phase == v1alpha1.RolloutPhaseProgressing || t.name == "" {
		return stated
	}
	observed, err := strconv.ParseInt(rollout.Status.WorkloadObservedGeneration, 10, 64)
	if (err != nil || observed == 0) && (!t.builtIn || stated.phase == v1alpha1.RolloutPhaseDegraded) {
		return stated
	}
	adopted := rollout.PluginStatus.WorkloadUID
	switch {
	case workload == nil && stated.phase == v1alpha1.RolloutPhaseDegraded:
		return stated
	case workload == nil:
		return progressing("waiting for %s, which does not exist", t)
	// Another plugin's UID need not be the object's.
	case t.builtIn && adopted != "" && adopted != string(workload.GetUID()):
		return progressing("waiting for the controller to see that %s was created again", t)
	case observed < workload.GetGeneration():
		return progressing("waiting for the controller to see the latest change to %s", t)
	}
	return stated
}
