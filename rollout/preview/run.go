package preview

// This file makes passes until something has been reached, and does what a user or the clock would meanwhile.

import (
	"cmp"
	"slices"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/forecast"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
	"github.com/argoproj-labs/rollouts-resource-plugin/rollout/internal/pass"
)

// mostIdlePasses ends a rehearsal whose passes keep changing the status and move no unit. A healthy one needs about ten.
const mostIdlePasses = 200

// catchUp stores the position that the controller would find now, and moves nothing.
func (w *world) catchUp() {
	if snapshot, plan := w.decide(); plan.Moved {
		w.carryOut(snapshot, plan)
	}
}

// finishStep runs until the position leaves its step or stage, and also returns the world as it was just before.
func (w *world) finishStep() (moves []forecast.Move, blockers []string, end *world) {
	from := pass.PositionOf(w.rollout)
	leaves := func(plan pass.Plan) bool {
		if plan.Step == from.Step && plan.Stage == from.Stage && plan.Stable == from.Stable {
			return false
		}
		end = w.clone()
		return true
	}
	moves, blockers = w.run(leaves, true)
	return moves, blockers, cmp.Or(end, w)
}

// settle runs until the workloads are where the present position wants them.
func (w *world) settle() (moves []forecast.Move, blockers []string) {
	return w.run(func(pass.Plan) bool { return false }, false)
}

// run makes passes until one is the last, or nothing is left to do. Only if it may advance does it end pauses.
func (w *world) run(isLast func(pass.Plan) bool, mayAdvance bool) (moves []forecast.Move, blockers []string) {
	w.moves = []forecast.Move{}
	for idle := 0; idle < mostIdlePasses; idle++ {
		snapshot, plan := w.decide()
		stops, movesBefore := isLast(plan), len(w.moves)
		done := w.carryOut(snapshot, plan)
		blockers, w.obstacles = append(blockers, w.obstacles...), nil
		if len(w.moves) > movesBefore {
			idle = 0
		}
		isAtGoal := done.answer.Phase == resourceplugin.PhaseSuccessful
		switch {
		case stops, !done.changed && isAtGoal && (!mayAdvance || !done.Advancing()):
			return w.moves, blockers
		case done.changed:
			continue
		}
		blocker, isPast := w.getPast(done, mayAdvance)
		if blocker != "" && !slices.Contains(blockers, blocker) {
			blockers = append(blockers, blocker)
		}
		if !isPast {
			w.isStuck = true
			return w.moves, blockers
		}
	}
	w.isStuck = true
	return w.moves, append(blockers, "what happens from here on cannot be predicted")
}

// getPast ends the wait of a pass that changed nothing. It gives the reason unless the strategy asks for that wait,
// or it is for a pod that is being replaced.
func (w *world) getPast(done result, mayAdvance bool) (blocker string, isPast bool) {
	wait, status := done.Wait, &w.rollout.Status
	isPaused := len(status.PauseConditions) > 0 && mayAdvance
	switch {
	case w.rollout.Spec.Paused && !done.Aborted:
		w.rollout.Spec.Paused = false
		return "the Rollout is paused: promote it to go on", true
	case isPaused && wait.Pause != "":
		status.PauseConditions = nil
		return "", true
	case isPaused && wait.Gate == pass.GateUser:
		status.PauseConditions = nil
		return "the Rollout is paused with " + wait.Reason + ": promote it to go on", true
	case mayAdvance && wait.Until.After(w.now):
		w.now = wait.Until
		return "", true
	}
	// A proposal from before says nothing of the pods once they are back.
	w.proposal = nil
	for _, workload := range w.workloads {
		isPast = workload.FinishReplacements() || isPast
	}
	if isPast {
		return "", true
	}
	for _, workload := range w.workloads {
		isPast = workload.Heal() || isPast
	}
	return cmp.Or(done.Progress.Crashes, done.Application.Waiting, done.answer.Message, wait.Reason), isPast
}

// abort rehearses one on a copy of the world. It returns nil unless an update is under way.
func (w *world) abort() *forecast.Abort {
	if !pass.PositionOf(w.rollout).Updating() {
		return nil
	}
	aborted := w.clone()
	aborted.rollout.Status.Abort = true
	moves, blockers := aborted.settle()
	abort := &forecast.Abort{Moves: moves, Blockers: []string{}}
	// A pod that is down holds up nothing if no pod has to go back.
	if len(moves) > 0 || aborted.isStuck {
		abort.Blockers = append(abort.Blockers, blockers...)
	}
	abort.Traffic, abort.OneWay = aborted.traffic(), aborted.observe().Workload.CannotRevert
	return abort
}
