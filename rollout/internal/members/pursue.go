package members

// This file gives each member its part of a goal, so that two are never down together. The members are called in
// order, and last first on the way back. One may take a healthy unit only if those before it have met their goals,
// and every unit of every other is available. The others are still called, so that they keep their holds, have lost
// units come back on the right revision, and replace broken ones.

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
	"github.com/argoproj-labs/rollouts-resource-plugin/rollout/internal/pass"
)

// Host is what Pursue needs done.
type Host struct {
	// Call is the plugin's Abort or Run for one member.
	Call func(member resourceplugin.WorkloadRef, aborting bool, goal resourceplugin.Goal) pass.Answer
	// Confirm, if set, is asked before a member may take a healthy unit, since reports may be stale. It says what is
	// down in another member after all, or returns "".
	Confirm func(member pass.Listed) string
}

// Pursue takes one step toward the plan's goal, and returns the answer for all members as one.
func Pursue(snapshot pass.Snapshot, plan pass.Plan, host Host) pass.Answer {
	// A missing member keeps an update from advancing. An abort waits only for the pods that it has left behind.
	members := slices.DeleteFunc(slices.Clone(snapshot.List.Workloads), func(member pass.Listed) bool { return member.Answer.Missing() })
	if goesBack(plan, members) {
		slices.Reverse(members)
	}
	down := make([]string, len(members))
	for i, member := range members {
		down[i] = whyDown(member.Ref.Name, member.Answer)
	}
	leftDown := whyLeftPodsAreDown(snapshot.List)

	var unfinished *pass.Answer
	for i, member := range members {
		goal, answer := goalOf(plan, member), pass.Answer{}
		obstacle := cmp.Or(slices.Concat(down[:i], down[i+1:], leftDown)...)
		hasTurn := obstacle == "" && (unfinished == nil || mustJumpTheQueue(member, goal))
		if hasTurn && host.Confirm != nil && mayTakeReadyUnit(member.Answer.Workload, goal) {
			obstacle = host.Confirm(member)
			hasTurn = obstacle == ""
		}
		if !hasTurn {
			goal.Paused = goal.Paused || wouldSpreadAFailure(snapshot.List, member, goal)
			goal = sparingReadyUnits(goal, member.Answer.Workload)
		}
		if answer.Phase = resourceplugin.PhaseRunning; member.Adopted() {
			answer = host.Call(member.Ref, isForAbort(plan, member, goal), goal)
		}
		if answer.HasReport() {
			down[i] = cmp.Or(down[i], whyDown(member.Ref.Name, answer))
		}
		if !hasTurn {
			answer.Proposed = nil
		}
		if answer.Phase == resourceplugin.PhaseRunning && obstacle != "" && !plan.Goal.Paused {
			answer.Message = "waiting for " + obstacle
		}
		members[i].Answer = answer
		if unfinished == nil && answer.Phase != resourceplugin.PhaseSuccessful {
			unfinished = &members[i].Answer
		}
	}
	return joinProgress(snapshot, *plan.Goal, members)
}

// goesBack is true in an abort, and when every template has been reverted.
func goesBack(plan pass.Plan, members []pass.Listed) bool {
	return !plan.Advancing() && slices.ContainsFunc(members, func(member pass.Listed) bool {
		return slices.ContainsFunc(member.Renamed.Groups, func(group resourceplugin.Group) bool { return len(group.Units) > 0 && group.Revision != plan.Stable })
	})
}

// whyDown completes "waiting for ..." for a member that lacks an available unit, or may. It is empty for any other.
func whyDown(name string, answer pass.Answer) string {
	switch report := answer.Workload; {
	case !answer.HasReport():
		return "a report on member " + name
	case pass.Available(report) < report.Total:
		return fmt.Sprintf("member %s, which has %d of %d available", name, pass.Available(report), report.Total)
	case report.Revision == "":
		// Its own controller may still be acting on what we last allowed.
		return "the latest change of member " + name + " to be observed"
	}
	return ""
}

func whyLeftPodsAreDown(list pass.List) (reasons []string) {
	for _, member := range list.Workloads {
		if member.LeftPodsAreDown {
			reasons = append(reasons, "the pods that member "+member.Ref.Name+" has left behind to be ready")
		}
	}
	return reasons
}

// goalOf is the member's part of the plan's goal. A member whose template has not changed is at rest.
func goalOf(plan pass.Plan, member pass.Listed) resourceplugin.Goal {
	status := member.Status
	goal := resourceplugin.Goal{
		StableRevision: status.NewRevision, NewRevision: status.NewRevision, NewUnits: status.DesiredReplicas,
		Paused: plan.Goal.Paused, RestartAt: plan.Goal.RestartAt, Permit: plan.Goal.Permit,
	}
	if plan.Updating() && status.Changed() {
		goal.StableRevision, goal.NewUnits = status.StableRevision, plan.Shares[status.Name]
		goal.StableUnits = status.DesiredReplicas - goal.NewUnits
	}
	return goal
}

// isForAbort is false of a paused goal, which an abort of a single workload never has and a plugin's Abort may ignore.
// Run keeps the member just as still. An Abort that cannot revert takes nothing anyway.
func isForAbort(plan pass.Plan, member pass.Listed, goal resourceplugin.Goal) bool {
	return plan.RollingBack() && member.Status.Changed() && (!goal.Paused || member.Answer.Workload.CannotRevert)
}

// joinProgress takes its phase and message from a member that has failed, or else from the first that is not done.
func joinProgress(snapshot pass.Snapshot, goal resourceplugin.Goal, members []pass.Listed) pass.Answer {
	joint := joinAnswers(members)
	joint.Goal, joint.Workload, joint.Status = goal, snapshot.Workload, joinStatuses(snapshot, members)
	joint.Phase = resourceplugin.PhaseSuccessful
	rank := map[resourceplugin.Phase]int{"": 1, resourceplugin.PhaseRunning: 1, resourceplugin.PhaseError: 2, resourceplugin.PhaseFailed: 3}
	for _, member := range members {
		answer := member.Answer
		if rank[answer.Phase] > rank[joint.Phase] || (joint.Phase == resourceplugin.PhaseSuccessful && joint.Message == "") {
			joint.Phase, joint.Message = cmp.Or(answer.Phase, resourceplugin.PhaseRunning), ""
			if answer.Message != "" {
				joint.Message = member.Ref.Name + ": " + answer.Message
			}
		}
		for _, proposal := range answer.Proposed {
			proposal.Revision = jointRevision(snapshot.List, member.Status, proposal.Revision)
			joint.Proposed = append(joint.Proposed, proposal)
		}
	}
	// A member that has been left out may be back by the next pass, with its units still to move.
	if len(members) < len(snapshot.List.Workloads) && joint.Phase == resourceplugin.PhaseSuccessful {
		joint.Phase = resourceplugin.PhaseRunning
	}
	return joint
}

// mostStatusBytes bounds what the plugin keeps for all members together. The contract lets the rest be lost.
const mostStatusBytes = 256 << 10

// joinStatuses keeps the plugin's own state for each member, by its name.
func joinStatuses(snapshot pass.Snapshot, members []pass.Listed) (joint map[string]any) {
	room := mostStatusBytes
	for _, member := range members {
		status := member.Answer.Status
		if member.Answer.Err != nil {
			status = pass.MemberPluginStatus(snapshot.Rollout, member.Ref.Name)
		}
		if text, _ := json.Marshal(status); len(status) > 0 && len(text) <= room {
			if room -= len(text); joint == nil {
				joint = map[string]any{}
			}
			joint[member.Ref.Name] = status
		}
	}
	return joint
}
