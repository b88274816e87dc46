package decide

// This file keeps the progress deadline. The clock is the lastUpdateTime of the Progressing condition. It starts
// again at each new target, and whenever fewer units are out of place than ever before for that target. A pod that
// keeps crashing and recovering therefore does not put the deadline off.
//
// A single crash must not fail an update, so the deadline cannot pass while a unit recovers from one, and the clock
// starts again once it has. If the unit crashes again instead, the clock has been running all along.

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	"github.com/argoproj/argo-rollouts/utils/conditions"
	"github.com/argoproj/argo-rollouts/utils/defaults"

	"github.com/argoproj-labs/rollouts-resource-plugin/rollout/internal/pass"
)

// timedReasons are the reasons of the Progressing condition under which the clock has been running.
var timedReasons = []string{conditions.ReplicaSetUpdatedReason, conditions.ReplicaSetNotAvailableReason, conditions.TimedOutReason}

// recoveringMark ends the stored target while a unit recovers from a single crash.
const recoveringMark = "/recovering"

func abortIfOverdue(s state) state {
	if !s.Rollout.Spec.ProgressDeadlineAbort || !s.Advancing() {
		return s
	}
	if progress, _ := progressOf(s, firstWait(s)); progress.TimedOut {
		return abort(s, strings.TrimSpace(fmt.Sprintf(conditions.RolloutTimeOutMessage, s.Rollout.Name)+" "+progress.Crashes))
	}
	return s
}

// progressOf also returns when the deadline will pass, or the zero time if the clock is stopped.
func progressOf(s state, wait pass.Wait) (pass.Progress, time.Time) {
	stored, condition := s.Rollout.PluginStatus, pass.Condition(&s.Rollout.Status, v1alpha1.RolloutProgressing)
	progress := pass.Progress{Target: targetOf(s, wait), Fewest: stored.Remaining, Remaining: stored.Remaining, Crashes: describeCrashes(s)}
	if s.Reported {
		progress.Remaining, progress.Shortfall = remaining(s), shortfall(s)
	}
	storedTarget, wasRecovering := strings.CutSuffix(stored.Target, recoveringMark)
	recovering, hasRecovered := isRecovering(s), wasRecovering && s.Reported && progress.Crashes == ""
	progress.Made = !slices.Contains(timedReasons, condition.Reason) || progress.Target != storedTarget || progress.Remaining < stored.Remaining || hasRecovered
	if recovering {
		progress.Target += recoveringMark
	}
	if scaled := s.Workload.Total != stored.DesiredReplicas; progress.Made || scaled {
		progress.Fewest = progress.Remaining
	}
	progress.RunsInPause = !s.Rollout.Spec.Paused && isStuckInTimedPause(s)
	if s.Invalid != "" || s.Aborted || s.Rollout.Spec.Paused || (len(s.Pauses) > 0 && !progress.RunsInPause) {
		return progress, time.Time{}
	}

	allowed := seconds(defaults.GetProgressDeadlineSecondsOrDefault(s.Rollout.Rollout))
	var deadline time.Time
	switch idle := !s.Updating() && progress.Remaining == 0 && condition.Reason == conditions.NewRSAvailableReason; {
	case wait.StopsDeadline || idle || recovering:
	case progress.Made:
		deadline = s.Now.Add(allowed)
	default:
		deadline = condition.LastUpdateTime.Add(allowed)
	}
	overdue := !deadline.IsZero() && !s.Now.Before(deadline)
	progress.TimedOut = !progress.Made && (overdue || condition.Reason == conditions.TimedOutReason)
	return progress, deadline
}

func targetOf(s state, wait pass.Wait) string {
	target := fmt.Sprintf("%s/%d%s", s.New, s.step(), s.Stage)
	if pass.RestartDue(s.Rollout, s.Now) {
		target += "/restart"
	}
	if wait.StopsDeadline {
		target += "/waiting"
	}
	return target
}

// remaining counts the units that are not yet available where the goal wants them.
func remaining(s state) int32 {
	goal := goalOf(s, nil)
	count := max(goal.NewUnits-pass.NewSide(s.Workload, goal).Available, 0)
	if s.Updating() {
		count += max(goal.StableUnits-s.stableGroup().Available, 0)
	}
	if goal.RestartAt != nil {
		count += s.Workload.AwaitingRestart
	}
	return count
}

// shortfall says what the workload lacks, or is empty.
func shortfall(s state) string {
	goal := goalOf(s, nil)
	switch newSideIsFull := pass.NewSide(s.Workload, goal).Available >= goal.NewUnits; {
	case s.Sound() && pass.RestartDue(s.Rollout, s.Now) && goal.RestartAt == nil:
		return "the restart waits until no side that has traffic is down to one pod"
	case s.Updating() && newSideIsFull && s.stableGroup().Available < goal.StableUnits:
		return fmt.Sprintf("waiting for %d on the stable revision to be available", goal.StableUnits)
	case remaining(s) > 0:
		return fmt.Sprintf("waiting for %d on revision %s to be available", goal.NewUnits, goal.NewRevision)
	}
	return ""
}
