package record

import (
	"slices"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/rollout/internal/pass"
)

// SameStatus reports whether there is nothing to write.
func SameStatus(a, b *api.Rollout) bool {
	return equality.Semantic.DeepEqual(&a.Status, &b.Status) && equality.Semantic.DeepEqual(&a.PluginStatus, &b.PluginStatus)
}

// essentials is the status without its cosmetic parts. Those are counts and messages, on which no decision depends.
func essentials(rollout *api.Rollout) *api.Rollout {
	status, added := rollout.Status.DeepCopy(), rollout.PluginStatus.DeepCopy()
	status.Replicas, status.UpdatedReplicas, status.ReadyReplicas, status.AvailableReplicas, status.HPAReplicas = 0, 0, 0, 0, 0
	status.Message, status.WorkloadObservedGeneration, added.Remaining = "", "", 0
	status.Conditions = slices.DeleteFunc(status.Conditions, func(c v1alpha1.RolloutCondition) bool { return c.Type == v1alpha1.RolloutAvailable })
	for i := range status.Conditions {
		status.Conditions[i].LastUpdateTime = metav1.Time{}
	}
	if added.Application != nil {
		added.Application.Roles = nil
	}
	for i := range added.Members {
		member := &added.Members[i]
		member.UpdatedReplicas, member.AvailableReplicas, member.ObservedGeneration = 0, 0, 0
	}
	for i := range added.Moves {
		added.Moves[i].Message = ""
	}
	return &api.Rollout{Rollout: &v1alpha1.Rollout{Status: *status}, PluginStatus: added}
}

// IsInvalid reports whether the status says that the Rollout cannot work as written.
func IsInvalid(rollout *api.Rollout) bool {
	return pass.Condition(&rollout.Status, v1alpha1.InvalidSpec).Type != ""
}
