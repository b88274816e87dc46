package decide

// This file joins package permit to the update. It adds two rules, and one gate after those of every step and stage.

import (
	"cmp"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/argoproj-labs/rollouts-resource-plugin/rollout/internal/pass"
	"github.com/argoproj-labs/rollouts-resource-plugin/rollout/internal/permit"
)

func situationOf(s state) permit.Situation {
	goal := goalOf(s, nil)
	situation := permit.Situation{
		Application: s.Application, Turns: s.Turns, Delay: s.Delay, StoredTurns: s.Rollout.ApplicationStatus().Turns,
		Goal: goal, Total: s.Workload.Total, Step: fmt.Sprint(s.Step, s.Stage), Advancing: s.Advancing(), Now: s.Now,
		Promoted: s.Resumed, CannotRevert: s.Workload.CannotRevert,
		// A fault that may pass by itself pauses the plugin too, but calls no turn off.
		Stopped: (goal.Paused && s.Unknown == "") || (s.RollingBack() && s.Workload.CannotRevert),
	}
	switch {
	case s.RollingBack():
		situation.AbortedAt = cmp.Or(s.AbortedAt, &metav1.Time{Time: s.Now}).Time
	case s.RevertAbortedAt != nil:
		situation.AbortedAt = s.RevertAbortedAt.Time
	}
	return situation
}

// followAbortedRevert carries an abort on until the pods are back. A revert ends the update, and with it the abort, so
// a pod that fails its calls could otherwise stay for good.
func followAbortedRevert(s state) state {
	isOffStable := func(member pass.Member) bool { return member.Revision != s.Stable }
	members := s.Application.Members
	switch {
	case s.Application.Spec == nil || s.Updating() || s.Workload.CannotRevert:
		s.RevertAbortedAt = nil
	case s.Rollout.Status.Abort && (!s.Reported || s.Application.MembersUnknown || slices.ContainsFunc(members, isOffStable)):
		s.RevertAbortedAt = cmp.Or(s.RevertAbortedAt, new(metav1.NewTime(s.Now).Rfc3339Copy()))
	case s.Reported && len(members) >= int(s.Workload.Total) && !slices.ContainsFunc(members, isOffStable) && len(s.Turns) == 0:
		s.RevertAbortedAt = nil
	}
	return s
}

func followTurns(s state) state {
	if s.Application.Spec == nil {
		s.Turns, s.Delay = nil, nil
		return s
	}
	progress := permit.Follow(situationOf(s))
	s.Turns, s.Delay, s.events = progress.Turns, progress.Delay, slices.Concat(s.events, progress.Events)
	if progress.AbortCause != "" {
		return abort(s, progress.AbortCause)
	}
	return s
}

func applicationIsHealthy(s state) *pass.Wait {
	if s.Application.Spec == nil || (s.Application.Leaving && len(s.Turns) == 0) {
		return nil
	}
	if reason := permit.StepWait(situationOf(s)); reason != "" {
		return &pass.Wait{Gate: pass.GateApplication, Reason: reason, ForApplication: true}
	}
	return nil
}

func applicationPlan(s state, wait pass.Wait) pass.ApplicationPlan {
	if s.Application.Spec == nil {
		return pass.ApplicationPlan{}
	}
	// The plugin's word that its goal is met lasts for one pass only, so it is not waited for here.
	unitsAreInPlace := wait.ForGoal && remaining(s) == 0
	hasUnitsToMove := s.Advancing() || pass.RestartDue(s.Rollout, s.Now) ||
		slices.ContainsFunc(s.Application.Members, func(member pass.Member) bool { return !member.Temporary && member.Revision != s.Stable })
	demand := permit.AtRest
	switch stoppedInPlace := s.RollingBack() && s.Workload.CannotRevert; {
	case s.Stable == "" || stoppedInPlace || s.Application.Leaving:
	case unitsAreInPlace || wait.ForApplication:
		demand = permit.EndingStep
	case hasUnitsToMove:
		demand = permit.Moving
	}
	return permit.Plan(situationOf(s), demand)
}

// Leave is Decide for a deleted Rollout, which only has owed actions left to send.
func Leave(snapshot pass.Snapshot) pass.Plan {
	s := followTurns(state{Snapshot: &snapshot, Position: pass.PositionOf(snapshot.Rollout)})
	return pass.Plan{Position: s.Position, Events: s.events, Application: applicationPlan(s, pass.Wait{})}
}
