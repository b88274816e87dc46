package decide

import (
	"hash/crc32"
	"slices"
	"strconv"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	corev1 "k8s.io/api/core/v1"

	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
)

var upstreamConditions = []v1alpha1.RolloutConditionType{
	v1alpha1.InvalidSpec, v1alpha1.RolloutAvailable, v1alpha1.RolloutProgressing, v1alpha1.RolloutReplicaFailure,
	v1alpha1.RolloutPaused, v1alpha1.RolloutCompleted, v1alpha1.RolloutHealthy,
}

// mostWarnings bounds what a plugin can add to the status.
const mostWarnings = 32

// warn gives each warning one event, and each lasting one a condition.
func (d *decider) warn() {
	warnings := slices.Clone(d.in.Warnings[:min(len(d.in.Warnings), mostWarnings)])
	if d.spec.Replicas != nil && !d.workload.UsesReplicas {
		warnings = append(warnings, resourceplugin.Warning{Reason: "FieldIgnored", Message: "spec.replicas has no effect on this Rollout: scale the workload instead"})
	}
	if d.workload.Total == 1 && d.spec.Strategy.Canary != nil && d.hasTraffic() {
		warnings = append(warnings, resourceplugin.Warning{Reason: "SingleReplica",
			Message: "one replica cannot serve both revisions: all traffic follows the pod, and has nowhere to go while it is replaced"})
	}

	var standing []string
	lasting := slices.Clone(upstreamConditions)
	for _, warning := range warnings {
		id := strconv.FormatUint(uint64(crc32.ChecksumIEEE([]byte(warning.Reason+warning.Message))), 36)
		if standing = append(standing, id); !slices.Contains(d.progress.Warned, id) {
			d.progress.Warned = append(d.progress.Warned, id)
			d.warningEvent(warning.Reason, warning.Message)
		}
		if kind := v1alpha1.RolloutConditionType(warning.Reason); warning.Lasting && !slices.Contains(lasting, kind) {
			lasting = append(lasting, kind)
			d.setCondition(kind, corev1.ConditionTrue, warning.Reason, warning.Message)
		}
	}
	// Only the answer to a goal shows all that the plugin has to warn about.
	if d.in.Outcome != nil && d.in.Outcome.Phase != resourceplugin.PhaseError && d.workload.Revision != "" {
		d.progress.Warned = slices.DeleteFunc(d.progress.Warned, func(id string) bool { return !slices.Contains(standing, id) })
		d.status.Conditions = slices.DeleteFunc(d.status.Conditions, func(c v1alpha1.RolloutCondition) bool { return !slices.Contains(lasting, c.Type) })
	}
}
