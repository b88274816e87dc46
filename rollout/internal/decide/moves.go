package decide

import (
	"slices"

	"github.com/argoproj/argo-rollouts/utils/conditions"

	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
)

// moveIndex is the step that the present goal belongs to, or the index after the last.
func (d *decider) moveIndex() int {
	if d.advancing() {
		return int(d.step())
	}
	return int(d.stepCount())
}

func (d *decider) lastMove() *resourceplugin.ResourceStatus {
	if moves := d.progress.Moves; len(moves) > 0 {
		return &moves[len(moves)-1]
	}
	return nil
}

// recordOutcome writes the plugin's answer into the last entry of resourcePluginStatus.
func (d *decider) recordOutcome() {
	outcome := d.in.Outcome
	if outcome == nil || outcome.Goal.NewRevision != d.status.CurrentPodHash {
		return
	}
	if outcome.Phase == resourceplugin.PhaseSuccessful && outcome.Goal.RestartAt != nil && (!d.status.Abort || !d.workload.CannotRevert) {
		d.status.RestartedAt = outcome.Goal.RestartAt
	}
	if d.lastMove() == nil && len(outcome.Status) > 0 {
		d.openMove()
	}
	last := d.lastMove()
	if last == nil {
		return
	}
	if outcome.Phase != resourceplugin.PhaseError {
		last.Status = outcome.Status
	}
	if last.FinishedAt == nil {
		last.Phase, last.Message = outcome.Phase, outcome.Message
		if outcome.Phase == resourceplugin.PhaseSuccessful || outcome.Phase == resourceplugin.PhaseFailed {
			last.FinishedAt = &d.now
		}
	}
}

// recordMove opens an entry when the goal calls for units to change their revision or restart.
func (d *decider) recordMove() {
	goal, last := *d.Goal, d.lastMove()
	if last != nil && last.FinishedAt == nil {
		if last.Index == d.moveIndex() {
			return
		}
		last.Phase, last.Message, last.FinishedAt = resourceplugin.PhaseFailed, "the update was aborted", &d.now
		if !d.status.Abort {
			last.Phase, last.Message = resourceplugin.PhaseSuccessful, "overtaken by a later step"
		}
	}
	answered := d.in.Outcome != nil && d.in.Outcome.Phase != resourceplugin.PhaseRunning && sameUnits(d.in.Outcome.Goal, goal)
	if answered || d.workload.Revision == "" || goal.Paused || (goal.RestartAt == nil && !d.needsMove(goal)) {
		return
	}
	d.openMove()
	if onNew := len(d.newSide(goal).Units); onNew != int(goal.NewUnits) {
		d.event(conditions.ScalingReplicaSetReason, "Moving revision %d (%s) from %d to %d of %d", d.revisionNumber(), goal.NewRevision, onNew, goal.NewUnits, d.workload.Total)
	}
}

func (d *decider) needsMove(goal resourceplugin.Goal) bool {
	goesBack := !d.workload.CannotRevert || !d.updating()
	for _, group := range d.workload.Groups {
		var wanted int32
		switch {
		case group.Name == d.newSide(goal).Name:
			wanted = goal.NewUnits
		case group.Revision == goal.StableRevision && !group.Temporary:
			wanted = goal.StableUnits
		}
		// Too many, not too few: a unit that is merely being re-created is no move.
		if len(group.Units) > int(wanted) && (goesBack || group.Revision == goal.StableRevision) {
			return true
		}
	}
	return goal.SideBySide && len(d.newSide(goal).Units) < int(goal.NewUnits)
}

func (d *decider) openMove() {
	entry := resourceplugin.ResourceStatus{Index: d.moveIndex(), Name: d.Rollout.Plugin.Name, Phase: resourceplugin.PhaseRunning, StartedAt: &d.now}
	if last := d.lastMove(); last != nil {
		entry.Status, last.Status = last.Status, nil
	}
	d.progress.Moves = append(slices.DeleteFunc(d.progress.Moves, func(move resourceplugin.ResourceStatus) bool { return move.Index == entry.Index }), entry)
}
