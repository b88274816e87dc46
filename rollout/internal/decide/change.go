package decide

import (
	"slices"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
)

// Change says how much a status differs from the stored one.
type Change int

const (
	// Unchanged needs no write.
	Unchanged Change = iota
	// Cosmetic is counts and messages, which can wait a moment for company.
	Cosmetic
	// Essential must be stored at once.
	Essential
	// Moved is a new position in the update. It must be stored before anything is done about it, so that no
	// pod is taken for a step that a crash or the user's own write then takes back.
	Moved
)

// Compare classifies the difference between two statuses of a Rollout.
func Compare(before, after *api.Rollout) Change {
	same := func(a, b *api.Rollout) bool {
		return equality.Semantic.DeepEqual(a.Status, b.Status) && equality.Semantic.DeepEqual(a.PluginStatus, b.PluginStatus)
	}
	switch {
	case positionOf(before) != positionOf(after):
		return Moved
	case same(before, after):
		return Unchanged
	case same(essentials(before), essentials(after)):
		return Cosmetic
	}
	return Essential
}

type position struct {
	stable, current, steps string
	step                   int32
	stage                  api.Stage
	aborted                bool
}

func positionOf(rollout *api.Rollout) position {
	status := rollout.Status
	return position{status.StableRS, status.CurrentPodHash, status.CurrentStepHash, ptr.Deref(status.CurrentStepIndex, 0), rollout.PluginStatus.Stage, status.AbortedAt != nil}
}

func essentials(rollout *api.Rollout) *api.Rollout {
	status, progress := rollout.Status.DeepCopy(), rollout.PluginStatus.DeepCopy()
	status.Replicas, status.UpdatedReplicas, status.ReadyReplicas, status.AvailableReplicas, status.HPAReplicas = 0, 0, 0, 0, 0
	status.Message, status.WorkloadObservedGeneration, progress.Remaining = "", "", 0
	status.Conditions = slices.DeleteFunc(status.Conditions, func(c v1alpha1.RolloutCondition) bool { return c.Type == v1alpha1.RolloutAvailable })
	for i := range status.Conditions {
		status.Conditions[i].LastUpdateTime = metav1.Time{}
	}
	for i := range progress.Moves {
		progress.Moves[i].Message = ""
	}
	return &api.Rollout{Rollout: &v1alpha1.Rollout{Status: *status}, PluginStatus: progress}
}
