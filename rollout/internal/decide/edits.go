package decide

// This file takes in an edit of the steps. An edit is no consent: it ends no abort and no wait for a promote, and
// it takes no unit back. If only later steps have changed, the update goes on where it is. Otherwise the new steps
// run from the first, so that none of their checks is skipped, but with the units that have been moved already.

import (
	"cmp"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	"github.com/argoproj/argo-rollouts/utils/conditions"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/utils/ptr"
)

// pauseReasonStepsEdited stands in for a pause of the earlier steps that was waiting for a promote.
const pauseReasonStepsEdited v1alpha1.PauseReason = "StepsEdited"

// followSteps takes in an edit of the strategy, once it is known to be valid.
func followSteps(s state) state {
	if !s.Sound() || s.New == "" {
		return s
	}
	hash := conditions.ComputeStepHash(s.Rollout.Rollout)
	switch {
	case !s.Advancing():
	case hash != s.StepsHash:
		s = editSteps(s)
	case becameAutomatic(s):
		s.KeptUnits = unitsOnNew(s)
		s = pause(s, pauseReasonStepsEdited)
	}
	s.StepsHash = hash
	if !s.Updating() {
		s.Step = s.canary().length()
	}
	if !s.Rollout.MovesTraffic() {
		s.Traffic, s.Weights = nil, nil
	}
	return s
}

func editSteps(s state) state {
	// The earlier steps are unknown if the Rollout has lost its status. They then count as having allowed every unit.
	before, after := s.canary(), s.canary()
	before.CanaryStrategy = cmp.Or(cmp.Or(s.Rollout.PluginStatus.LastValidStrategy, &v1alpha1.RolloutStrategy{}).Canary, &noCanary)
	step := min(max(s.Step, 0), before.length())
	// A unit that is being created again is in neither group, and is most likely on its way to the new one.
	moved := max(min(before.unitsAt(step), s.Workload.Total-int32(len(s.stableGroup().Units))), 0)

	sameSoFar := step < before.length() && step < after.length() && equality.Semantic.DeepEqual(before.Steps[:step+1], after.Steps[:step+1])
	if sameSoFar {
		return s
	}
	_, atPauseStep := s.Pause(v1alpha1.PauseReasonCanaryPauseStep)
	isTimed := atPauseStep && step < before.length() && before.Steps[step].Pause != nil && before.Steps[step].Pause.Duration != nil
	awaitsPromote := len(s.Pauses) > 1 || (len(s.Pauses) == 1 && !isTimed)

	s = forgetResults(rewind(s))
	s.KeptUnits = moved
	if awaitsPromote {
		return pause(s, pauseReasonStepsEdited)
	}
	return s
}

// becameAutomatic is true if a blue-green update was waiting for a promote, and its strategy no longer asks for one.
func becameAutomatic(s state) bool {
	now, last := s.Rollout.Spec.Strategy.BlueGreen, s.Rollout.PluginStatus.LastValidStrategy
	if _, paused := s.Pause(v1alpha1.PauseReasonBlueGreenPause); !paused || now == nil || !ptr.Deref(now.AutoPromotionEnabled, true) {
		return false
	}
	if last == nil || last.BlueGreen == nil {
		// The earlier strategy is unknown, but this one would not have paused at all.
		return now.AutoPromotionSeconds == 0
	}
	return !ptr.Deref(last.BlueGreen.AutoPromotionEnabled, true)
}

// isFrozen is true while the update has to stay at KeptUnits, whatever its step asks for.
func isFrozen(s state) bool {
	_, edited := s.Pause(pauseReasonStepsEdited)
	_, recreated := s.Pause(pauseReasonRecreated)
	return edited || recreated
}
