package pass

import (
	"encoding/json"
	"slices"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	pluginapi "github.com/argoproj-labs/rollouts-resource-plugin/pkg/apis/resourceplugin/v1alpha1"
)

// Checkpoint is the part of a position that must outlive the status. A Rollout that is created again, or restored
// from a backup, resumes from it. It is stored as JSON, so later releases must be able to read it.
type Checkpoint struct {
	Workload  string                 `json:"workload"`
	Stable    string                 `json:"stable"`
	New       string                 `json:"new"`
	StepsHash string                 `json:"stepsHash,omitempty"`
	Step      int32                  `json:"step,omitempty"`
	KeptUnits int32                  `json:"keptUnits,omitempty"`
	Stage     pluginapi.Stage        `json:"stage,omitempty"`
	Aborted   bool                   `json:"aborted,omitempty"`
	Pauses    []v1alpha1.PauseReason `json:"pauses,omitempty"`
	// PausedByUser stands for spec.paused, which the CLI sets and a manifest usually lacks.
	PausedByUser bool `json:"pausedByUser,omitempty"`
	// Released says that the Rollout was giving the workload up, so someone may have finished the update by hand.
	Released bool `json:"released,omitempty"`
	// ListRevision and MemberKeptUnits are set for a member of a list. The first is the new revision of the whole list.
	ListRevision    string `json:"listRevision,omitempty"`
	MemberKeptUnits int32  `json:"memberKeptUnits,omitempty"`
}

// CheckpointOf returns the stored position as text. That is empty at rest, and for an update that nothing can stop,
// since the pods themselves show where that one stands.
func CheckpointOf(rollout *api.Rollout, released bool) string {
	position := PositionOf(rollout)
	canary := rollout.Spec.Strategy.Canary
	isWeight := func(step v1alpha1.CanaryStep) bool { return step.SetWeight != nil }
	onlyMoves := canary != nil && canary.Analysis == nil && !slices.ContainsFunc(canary.Steps, func(step v1alpha1.CanaryStep) bool { return !isWeight(step) })
	if stopped := position.Aborted || rollout.Spec.Paused || len(position.Pauses) > 0; !position.Updating() || (onlyMoves && !stopped) {
		return ""
	}
	return newCheckpoint(rollout, released).String()
}

// MemberCheckpointOf is CheckpointOf for a member of a list. Every changed member has one, even in an update that
// nothing can stop, since the pods of one that has finished do not show which revision it would go back to.
func MemberCheckpointOf(rollout *api.Rollout, member pluginapi.MemberStatus, released bool) string {
	if !member.Changed() {
		return ""
	}
	checkpoint := newCheckpoint(rollout, released)
	checkpoint.ListRevision, checkpoint.MemberKeptUnits = checkpoint.New, member.KeptUnits
	checkpoint.Workload, checkpoint.Stable, checkpoint.New = member.Name, member.StableRevision, member.NewRevision
	return checkpoint.String()
}

func newCheckpoint(rollout *api.Rollout, released bool) Checkpoint {
	position := PositionOf(rollout)
	checkpoint := Checkpoint{
		Workload: position.WorkloadName, Stable: position.Stable, New: position.New, StepsHash: position.StepsHash, Step: position.Step,
		KeptUnits: position.KeptUnits, Stage: position.Stage, Aborted: position.Aborted, PausedByUser: rollout.Spec.Paused, Released: released,
	}
	for _, pause := range position.Pauses {
		checkpoint.Pauses = append(checkpoint.Pauses, pause.Reason)
	}
	return checkpoint
}

// String is the checkpoint as it is stored.
func (c Checkpoint) String() string { return string(api.MustMarshal(c)) }

// ParseCheckpoint also reports whether the text is a checkpoint of an update of this workload to this revision.
func ParseCheckpoint(text, workload, revision string) (checkpoint Checkpoint, found bool) {
	err := json.Unmarshal([]byte(text), &checkpoint)
	return checkpoint, err == nil && checkpoint.Workload == workload && checkpoint.New == revision && checkpoint.Stable != ""
}
