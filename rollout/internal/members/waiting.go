package members

// This file says what a member may do while it is not its turn: replace its broken units, and nothing more.

import (
	"slices"

	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
	"github.com/argoproj-labs/rollouts-resource-plugin/rollout/internal/pass"
)

// toBeTaken returns the groups that the goal takes units from.
func toBeTaken(report resourceplugin.WorkloadState, goal resourceplugin.Goal) []resourceplugin.Group {
	restarts := goal.RestartAt != nil && report.AwaitingRestart > 0
	// At rest the two revisions are one, and the later entry wins.
	wanted := map[string]int32{goal.StableRevision: goal.StableUnits}
	wanted[goal.NewRevision] = goal.NewUnits
	return slices.DeleteFunc(slices.Clone(report.Groups), func(group resourceplugin.Group) bool {
		return goal.Paused || (!restarts && len(group.Units) <= int(wanted[group.Revision]))
	})
}

func mayTakeReadyUnit(report resourceplugin.WorkloadState, goal resourceplugin.Goal) bool {
	isPermitted := goal.Permit == nil || len(goal.Permit.Take) > 0
	return isPermitted && slices.ContainsFunc(toBeTaken(report, goal), func(group resourceplugin.Group) bool { return group.Ready > 0 })
}

func hasBrokenUnitToReplace(report resourceplugin.WorkloadState, goal resourceplugin.Goal) bool {
	return slices.ContainsFunc(toBeTaken(report, goal), func(group resourceplugin.Group) bool { return int(group.Ready) < len(group.Units) })
}

// hasBrokenStableUnit is true of a member that may have a unit to restart, as config.restore does with one that has crashed
// on a release's configuration. No report says so, and two such members would otherwise wait for each other.
func hasBrokenStableUnit(report resourceplugin.WorkloadState, goal resourceplugin.Goal) bool {
	stable := report.Group(goal.StableRevision)
	return !goal.Paused && int(stable.Ready) < len(stable.Units)
}

// wouldSpreadAFailure is true if the member's broken pods are due to go forward, but broke only after a new pod that is
// still failing was made in another member. The new revision is then no cure, and they may recover where they are.
func wouldSpreadAFailure(list pass.List, member pass.Listed, goal resourceplugin.Goal) bool {
	brokenSince := member.Failures.OldSince
	hasUnitsToUpdate := member.Status.Changed() && member.Status.UpdatedReplicas < goal.NewUnits
	return hasUnitsToUpdate && !brokenSince.IsZero() && slices.ContainsFunc(list.Workloads, func(other pass.Listed) bool {
		failingSince := other.Failures.NewSince
		return other.Ref != member.Ref && !failingSince.IsZero() && !brokenSince.Before(failingSince)
	})
}

// mustJumpTheQueue is true of a member that those before it are waiting for, and whose plugin cannot be told to
// replace its broken units alone.
func mustJumpTheQueue(member pass.Listed, goal resourceplugin.Goal) bool {
	return !member.Answer.Workload.ObeysPermit && hasBrokenUnitToReplace(member.Answer.Workload, goal)
}

// sparingReadyUnits returns a goal under which no ready unit is taken. A permit changes how a plugin moves its units,
// so one is brought in only for a broken unit, which a pause would leave as it is.
func sparingReadyUnits(goal resourceplugin.Goal, report resourceplugin.WorkloadState) resourceplugin.Goal {
	switch hasBroken := hasBrokenUnitToReplace(report, goal); {
	case goal.Permit != nil:
		goal.Permit = &resourceplugin.Permit{First: goal.Permit.First, Last: goal.Permit.Last}
	case report.ObeysPermit && (hasBroken || hasBrokenStableUnit(report, goal)):
		goal.Permit = &resourceplugin.Permit{}
	case !hasBroken || mayTakeReadyUnit(report, goal):
		goal.Paused = true
	}
	return goal
}
