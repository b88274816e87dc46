// Package pass holds the values that one pass over a Rollout hands from stage to stage:
//
//	observe -> Snapshot -> decide -> Plan -> act -> Outcome -> record
//
// Each stage may read the values before it, and changes none of them.
package pass

import (
	"time"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	"github.com/argoproj/argo-rollouts/utils/conditions"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/lists"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
)

// Snapshot is all that a pass has read. What is wrong is a fact like any other, and never ends the pass.
type Snapshot struct {
	// Rollout is the stored Rollout. Unless the snapshot is Sound, it has the last strategy that passed every
	// check in place of its own, so that an abort and the repair of traffic never depend on a bad edit.
	Rollout *api.Rollout
	// Invalid says why the Rollout cannot work as written.
	Invalid string
	// Unknown says why something could not be read, such as the plugin's report.
	Unknown string
	// Err is the error behind Unknown, if there was one.
	Err error

	// Claim is the plugin and workload that the Rollout has a right to, or nil.
	Claim *api.Claim
	// Workload is the plugin's report if Reported is set. Otherwise it is what the status and the pods themselves
	// show, which is enough to move traffic. It then has no Revision, and may have no Groups.
	Workload resourceplugin.WorkloadState
	Reported bool
	Warnings []resourceplugin.Warning
	// List has the members, if the claim is a list. Workload then joins their reports.
	List List
	// WaitingEdit says that an edit of the list is not in force yet.
	WaitingEdit string
	// LastAnswer is set if the pass just before this one got an answer that calls for a decision.
	LastAnswer *Answer

	Application Application

	// Runs are the AnalysisRuns that the status names, and Experiment its Experiment, where they exist.
	Runs       map[string]Run
	Experiment *Run
	// CanaryServiceBroken says that the canary Service is missing or cannot select the workload's pods.
	CanaryServiceBroken bool
	// Unselected are the groups that the stable or active Service cannot select, because its selector has changed
	// along with the template's labels.
	Unselected []string
	// Template is the fingerprint of the pod template that is there now. It is read only if the status names an
	// aborted template, and is empty if it cannot be.
	Template string

	Now time.Time
	// RecheckAfter is when these facts may have changed without waking the Rollout, or 0.
	RecheckAfter time.Duration
}

// Sound reports whether the Rollout is valid and everything could be read. Only then may an update advance.
func (s Snapshot) Sound() bool { return s.Invalid == "" && s.Unknown == "" }

// Run is what a pass needs to know about an AnalysisRun or an Experiment.
type Run struct {
	Phase   v1alpha1.AnalysisPhase
	Message string
	// Step is the index of the step that started it.
	Step int32
	// Destinations are an Experiment's shares of the traffic.
	Destinations []v1alpha1.WeightDestination
}

// Answer is what a plugin said to one call.
type Answer struct {
	resourceplugin.ResourceResult
	// Goal is the one that the plugin was given, if any.
	Goal resourceplugin.Goal
	// Err is set, along with PhaseError, for both ways in which a call can fail.
	Err error
}

// HasReport is false for a call that ended before the workload was read.
func (a Answer) HasReport() bool { return a.Err == nil && len(a.Workload.Groups) > 0 }

// Meets reports whether the plugin said that a goal with these units is met.
func (a *Answer) Meets(goal resourceplugin.Goal) bool {
	return a != nil && a.Phase == resourceplugin.PhaseSuccessful && SameUnits(a.Goal, goal)
}

// SameUnits reports whether two goals want the same units on the same revisions.
func SameUnits(a, b resourceplugin.Goal) bool {
	return a.NewRevision == b.NewRevision && a.NewUnits == b.NewUnits && a.StableUnits == b.StableUnits && a.SideBySide == b.SideBySide
}

// NewSide is the group that a goal's NewUnits are in.
func NewSide(workload resourceplugin.WorkloadState, goal resourceplugin.Goal) resourceplugin.Group {
	return lists.Find(workload.Groups, func(group resourceplugin.Group) bool {
		return group.Revision == goal.NewRevision && group.Temporary == goal.SideBySide
	})
}

// Available counts the available units of every group.
func Available(workload resourceplugin.WorkloadState) (units int32) {
	for _, group := range workload.Groups {
		units += group.Available
	}
	return units
}

// RestartDue reports whether spec.restartAt has come and has not been carried out.
func RestartDue(rollout *api.Rollout, now time.Time) bool {
	at := rollout.Spec.RestartAt
	return at != nil && !at.Equal(rollout.Status.RestartedAt) && !now.Before(at.Time)
}

// Condition returns the status's condition of a type, or a zero one.
func Condition(status *v1alpha1.RolloutStatus, kind v1alpha1.RolloutConditionType) v1alpha1.RolloutCondition {
	// Upstream's GetRolloutCondition allocates a copy of each one that it looks at, and a pass asks many times.
	return lists.Find(status.Conditions, func(c v1alpha1.RolloutCondition) bool { return c.Type == kind })
}

// ShowsAbort reports whether the status's conditions say that the update was aborted.
func ShowsAbort(status *v1alpha1.RolloutStatus) bool {
	return Condition(status, v1alpha1.RolloutProgressing).Reason == conditions.RolloutAbortedReason
}

// InvalidError marks an error as a reason why the Rollout cannot work as written. Any other error may pass by itself.
type InvalidError struct{ error }

// Invalid marks an error, and leaves nil as it is.
func Invalid(err error) error {
	if err == nil {
		return nil
	}
	return InvalidError{err}
}
