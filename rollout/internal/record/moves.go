package record

// This file keeps resourcePluginStatus, which has an entry for each step that moves the workload. The plugin's
// answers go into the last entry.

import (
	"slices"

	"github.com/argoproj/argo-rollouts/utils/conditions"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
	"github.com/argoproj-labs/rollouts-resource-plugin/rollout/internal/pass"
)

func setMoves(next *api.Rollout, snapshot pass.Snapshot, plan pass.Plan, outcome pass.Outcome) (events []pass.Event) {
	// A move outside the steps has the index after the last.
	index := len(api.Canary(next.Spec.Strategy).Steps)
	if plan.Advancing() {
		index = max(min(int(plan.Step), index), 0)
	}
	setAnswer(next, snapshot, snapshot.LastAnswer, index)
	if plan.Goal == nil {
		return nil
	}

	last := lastMove(next)
	if last != nil && last.FinishedAt == nil && last.Index != index {
		last.Phase, last.Message, last.FinishedAt = resourceplugin.PhaseSuccessful, "overtaken by a later step", new(metav1.NewTime(snapshot.Now))
		if plan.Aborted {
			last.Phase, last.Message = resourceplugin.PhaseFailed, "the update was aborted"
		}
	}
	goal, workload := *plan.Goal, snapshot.Workload
	underWay, isMet := last != nil && last.FinishedAt == nil, outcome.Answer.Meets(goal) || snapshot.LastAnswer.Meets(goal)
	if !underWay && !isMet && callsForMove(goal, workload) {
		openMove(next, snapshot, index)
		if onNew := len(pass.NewSide(workload, goal).Units); onNew != int(goal.NewUnits) {
			events = append(events, pass.Normalf(conditions.ScalingReplicaSetReason,
				"Moving revision %d (%s) from %d to %d of %d", plan.RevisionNumber(), goal.NewRevision, onNew, goal.NewUnits, workload.Total))
		}
	}
	// A decisive answer is stored by the next pass, in one write with what it decides.
	if pass.DecisiveAnswer(snapshot, plan, outcome) == nil {
		setAnswer(next, snapshot, outcome.Answer, index)
	}
	return events
}

func setAnswer(next *api.Rollout, snapshot pass.Snapshot, answer *pass.Answer, index int) {
	if answer == nil || answer.Phase == "" || answer.Goal.NewRevision != next.Status.CurrentPodHash {
		return
	}
	keptOnNew := next.Status.Abort && snapshot.Workload.CannotRevert
	if answer.Phase == resourceplugin.PhaseSuccessful && answer.Goal.RestartAt != nil && !keptOnNew {
		next.Status.RestartedAt = answer.Goal.RestartAt
	}
	if lastMove(next) == nil && len(answer.Status) > 0 {
		openMove(next, snapshot, index)
	}
	last := lastMove(next)
	if last != nil && answer.Phase != resourceplugin.PhaseError {
		last.Status = answer.Status
	}
	if last != nil && last.FinishedAt == nil {
		last.Phase, last.Message = answer.Phase, answer.Message
		if answer.Phase == resourceplugin.PhaseSuccessful || answer.Phase == resourceplugin.PhaseFailed {
			last.FinishedAt = new(metav1.NewTime(snapshot.Now))
		}
	}
}

// callsForMove reports whether the goal has units change their revision or restart.
func callsForMove(goal resourceplugin.Goal, workload resourceplugin.WorkloadState) bool {
	if workload.Revision == "" || goal.Paused {
		return false
	}
	newSide, mayGoBack := pass.NewSide(workload, goal), !workload.CannotRevert || goal.StableRevision == goal.NewRevision
	for _, group := range workload.Groups {
		var wanted int32
		switch {
		case group.Name == newSide.Name:
			wanted = goal.NewUnits
		case group.Revision == goal.StableRevision && !group.Temporary:
			wanted = goal.StableUnits
		}
		// Only a group with too many units counts, since a unit that is merely being re-created is no move.
		if len(group.Units) > int(wanted) && (mayGoBack || group.Revision == goal.StableRevision) {
			return true
		}
	}
	return goal.RestartAt != nil || (goal.SideBySide && len(newSide.Units) < int(goal.NewUnits))
}

func lastMove(next *api.Rollout) *resourceplugin.ResourceStatus {
	if moves := next.PluginStatus.Moves; len(moves) > 0 {
		return &moves[len(moves)-1]
	}
	return nil
}

func openMove(next *api.Rollout, snapshot pass.Snapshot, index int) {
	entry := resourceplugin.ResourceStatus{Index: index, Name: next.Plugin.Name, Phase: resourceplugin.PhaseRunning, StartedAt: new(metav1.NewTime(snapshot.Now))}
	if last := lastMove(next); last != nil {
		entry.Status, last.Status = last.Status, nil
	}
	next.PluginStatus.Moves = append(slices.DeleteFunc(next.PluginStatus.Moves, func(move resourceplugin.ResourceStatus) bool { return move.Index == index }), entry)
}
