package api

import (
	"slices"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
)

// PluginStatus is everything we add to a Rollout's status.
type PluginStatus struct {
	// Progress is status.resourcePlugin.
	Progress
	// Moves is status.canary.resourcePluginStatus, or the same field under status.blueGreen.
	Moves []resourceplugin.ResourceStatus
}

// Progress is what the controller must remember about a Rollout beyond upstream's status.
type Progress struct {
	// WorkloadUID identifies the adopted workload.
	WorkloadUID string `json:"workloadUID,omitempty"`
	// DesiredReplicas is how many units the workload should have.
	DesiredReplicas int32 `json:"desiredReplicas,omitempty"`
	// Revisions are the ones seen lately, in the order they first appeared.
	Revisions []Revision `json:"revisions,omitempty"`
	// Stage is how far a blue-green update has come, and StageSince when it got there.
	Stage      Stage             `json:"stage,omitempty"`
	StageSince *metav1.MicroTime `json:"stageSince,omitempty"`
	Traffic    *Traffic          `json:"traffic,omitempty"`
	// Remaining is the fewest units that have been out of place while working toward Target. Only a new low
	// is progress, so a pod that keeps crashing and recovering does not put off the deadline.
	Remaining int32  `json:"remaining,omitempty"`
	Target    string `json:"target,omitempty"`
	// Warned identifies the warnings that have had their event.
	Warned []string `json:"warned,omitempty"`
}

// Revision is one version of the workload's template.
type Revision struct {
	Hash string `json:"hash"`
	// Number is what rollout.argoproj.io/revision was when it was last the current one.
	Number    int64 `json:"number"`
	WasStable bool  `json:"wasStable,omitempty"`
}

// Stage is a part of a blue-green update.
type Stage string

const (
	// StagePreview runs the preview, its analysis and the pause.
	StagePreview Stage = ""
	// StagePromoting grows the new side until it can take the traffic.
	StagePromoting Stage = "Promoting"
	// StageSwitched has the active Service on the new side, with the old one kept to go back to.
	StageSwitched Stage = "Switched"
	// StageReplacing replaces what is left of the old side.
	StageReplacing Stage = "Replacing"
)

// Traffic is where requests go. Groups are named as the plugin names them.
type Traffic struct {
	// Main is the group behind the stable or active Service, and Trial the one behind the canary or preview Service.
	Main  string `json:"main,omitempty"`
	Trial string `json:"trial,omitempty"`
	// Serving are the groups that have traffic or lost it too recently to be emptied.
	Serving []string `json:"serving,omitempty"`
	// DrainingSince is when the traffic left a group that is still in Serving.
	DrainingSince *metav1.MicroTime `json:"drainingSince,omitempty"`
	// RouteSteps are the indexes of the header and mirror steps in force.
	RouteSteps []int32 `json:"routeSteps,omitempty"`
}

// DeepCopy returns a copy that shares nothing with the original.
func (s PluginStatus) DeepCopy() PluginStatus {
	s.Revisions = slices.Clone(s.Revisions)
	s.Warned = slices.Clone(s.Warned)
	s.StageSince = s.StageSince.DeepCopy()
	s.Traffic = s.Traffic.DeepCopy()
	s.Moves = slices.Clone(s.Moves)
	for i := range s.Moves {
		move := &s.Moves[i]
		move.StartedAt, move.FinishedAt = move.StartedAt.DeepCopy(), move.FinishedAt.DeepCopy()
		move.Status = runtime.DeepCopyJSON(move.Status)
	}
	return s
}

// DeepCopy returns a copy that shares nothing with the original.
func (t *Traffic) DeepCopy() *Traffic {
	if t == nil {
		return nil
	}
	clone := *t
	clone.Serving, clone.RouteSteps = slices.Clone(t.Serving), slices.Clone(t.RouteSteps)
	clone.DrainingSince = t.DrainingSince.DeepCopy()
	return &clone
}

// RevisionNumber is the number of the revision with this hash, or 0.
func (p Progress) RevisionNumber(hash string) int64 {
	for _, revision := range p.Revisions {
		if revision.Hash == hash {
			return revision.Number
		}
	}
	return 0
}

// StatusObject is the Rollout's whole status as the API server stores it.
func (r *Rollout) StatusObject() (map[string]any, error) {
	object, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&struct {
		v1alpha1.RolloutStatus `json:",inline"`
		ResourcePlugin         Progress `json:"resourcePlugin"`
	}{r.Status, r.PluginStatus.Progress})
	if err != nil || len(r.PluginStatus.Moves) == 0 {
		return object, err
	}
	moves, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&strategyMoves{r.PluginStatus.Moves})
	if err != nil {
		return nil, err
	}
	strategy := "canary"
	if r.Spec.Strategy.BlueGreen != nil {
		strategy = "blueGreen"
	}
	return object, unstructured.SetNestedField(object, moves["resourcePluginStatus"], strategy, "resourcePluginStatus")
}

// DeepCopy returns a copy whose metadata, spec and status can be changed freely. The plugin block is shared.
func (r *Rollout) DeepCopy() *Rollout {
	clone := *r
	clone.Rollout, clone.PluginStatus = r.Rollout.DeepCopy(), r.PluginStatus.DeepCopy()
	return &clone
}
