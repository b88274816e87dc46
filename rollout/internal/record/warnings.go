package record

import (
	"hash/crc32"
	"slices"
	"strconv"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	corev1 "k8s.io/api/core/v1"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
	"github.com/argoproj-labs/rollouts-resource-plugin/rollout/internal/pass"
)

var upstreamConditions = []v1alpha1.RolloutConditionType{
	v1alpha1.InvalidSpec, v1alpha1.RolloutAvailable, v1alpha1.RolloutProgressing, v1alpha1.RolloutReplicaFailure,
	v1alpha1.RolloutPaused, v1alpha1.RolloutCompleted, v1alpha1.RolloutHealthy,
}

// mostWarnings bounds what a plugin can add to the status.
const mostWarnings = 32

// setWarnings gives each warning one event, and each lasting one a condition.
func setWarnings(next *api.Rollout, snapshot pass.Snapshot, answer *pass.Answer) (events []pass.Event) {
	if !snapshot.Sound() || next.Status.CurrentPodHash == "" {
		return nil
	}
	var standing []string
	lasting := slices.Clone(upstreamConditions)
	for _, warning := range warningsOf(snapshot, answer) {
		id := strconv.FormatUint(uint64(crc32.ChecksumIEEE([]byte(warning.Reason+warning.Message))), 36)
		standing = append(standing, id)
		if !slices.Contains(next.PluginStatus.Warned, id) {
			next.PluginStatus.Warned = append(next.PluginStatus.Warned, id)
			events = append(events, pass.Warningf(warning.Reason, "%s", warning.Message))
		}
		if kind := v1alpha1.RolloutConditionType(warning.Reason); warning.Lasting && !slices.Contains(lasting, kind) {
			lasting = append(lasting, kind)
			setCondition(next, snapshot.Now, kind, corev1.ConditionTrue, warning.Reason, warning.Message)
		}
	}
	// Only the answer to a goal shows all that the plugin has to warn about.
	if answer != nil && answer.Err == nil && snapshot.Workload.Revision != "" {
		next.PluginStatus.Warned = slices.DeleteFunc(next.PluginStatus.Warned, func(id string) bool { return !slices.Contains(standing, id) })
		next.Status.Conditions = slices.DeleteFunc(next.Status.Conditions, func(c v1alpha1.RolloutCondition) bool { return !slices.Contains(lasting, c.Type) })
	}
	return events
}

func warningsOf(snapshot pass.Snapshot, answer *pass.Answer) []resourceplugin.Warning {
	warnings := slices.Clone(snapshot.Warnings)
	if answer != nil {
		warnings = append(warnings, slices.DeleteFunc(slices.Clone(answer.Warnings), func(w resourceplugin.Warning) bool { return slices.Contains(snapshot.Warnings, w) })...)
	}
	warnings = warnings[:min(len(warnings), mostWarnings)]
	if snapshot.Rollout.Spec.Replicas != nil && !snapshot.Workload.UsesReplicas {
		warnings = append(warnings, resourceplugin.Warning{Reason: "FieldIgnored", Message: "spec.replicas has no effect on this Rollout: scale the workload instead"})
	}
	hasPreviewSet := snapshot.Rollout.Spec.Strategy.BlueGreen != nil && snapshot.Workload.SideBySide
	if snapshot.Workload.Total == 1 && snapshot.Rollout.MovesTraffic() && !hasPreviewSet {
		warnings = append(warnings, resourceplugin.Warning{Reason: "SingleReplica",
			Message: "one replica cannot serve both revisions: all traffic follows the pod, and has nowhere to go while it is replaced"})
	}
	return warnings
}

// LastingWarnings returns the reasons of the warnings that the status shows as conditions.
func LastingWarnings(rollout *api.Rollout) (reasons []string) {
	for _, condition := range rollout.Status.Conditions {
		if reason := string(condition.Type); !slices.Contains(upstreamConditions, condition.Type) && !slices.Contains(reasons, reason) {
			reasons = append(reasons, reason)
		}
	}
	return reasons
}
