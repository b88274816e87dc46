package decide

// This file says what each kind of canary step waits for, and what happens when it ends.

import (
	"fmt"
	"slices"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	"github.com/argoproj/argo-rollouts/utils/conditions"
	rolloututil "github.com/argoproj/argo-rollouts/utils/rollout"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/lists"
	"github.com/argoproj-labs/rollouts-resource-plugin/rollout/internal/pass"
)

// step is the index of the current step, or the one after the last. The CLI may have written any number.
func (s state) step() int32 { return min(max(s.Step, 0), s.canary().length()) }

// currentStep is empty after the last step.
func (s state) currentStep() v1alpha1.CanaryStep {
	if steps := s.canary().Steps[s.step():]; len(steps) > 0 {
		return steps[0]
	}
	return v1alpha1.CanaryStep{}
}

func stepGates(s state) []gate {
	switch step := s.currentStep(); {
	case step.Pause != nil && step.Pause.Duration != nil:
		return []gate{pauseIsOver(v1alpha1.PauseReasonCanaryPauseStep, new(step.Pause.DurationSeconds()))}
	case step.Pause != nil:
		return []gate{pauseIsOver(v1alpha1.PauseReasonCanaryPauseStep, nil)}
	case step.Analysis != nil:
		return []gate{analysisHasPassed(pass.StepRun, step.Analysis)}
	case step.Experiment != nil:
		return []gate{experimentHasPassed}
	case step.Plugin != nil:
		return []gate{stepPluginIsDone}
	case isRouteStep(step):
		return []gate{routeStepIsInForce}
	}
	return []gate{targetsAreRegistered, goalIsMet, trafficHasSettled}
}

func completeStep(s state) state {
	steps, index, step := s.canary(), s.step(), s.currentStep()
	if index == steps.length() {
		return promote(s, fmt.Sprintf("Completed all %d canary steps", index))
	}
	if steps.movesNothing(index) {
		s = announce(s, pass.Warningf("StepMovesNothing", "step %d (%s) moves no pod: %d of %d are on the new revision before and after it",
			index+1, rolloututil.CanaryStepString(step), steps.unitsAt(index), steps.total))
	}
	s.Step, s.ExperimentName = index+1, ""
	return announce(forgetRun(s, pass.StepRun),
		pass.Normalf(conditions.RolloutStepCompletedReason, conditions.RolloutStepCompletedMessage, s.Step, steps.length(), rolloututil.CanaryStepString(step)))
}

// leaveOtherPauseStep ends the pause of a step that the CLI has moved the index away from.
func leaveOtherPauseStep(s state) state {
	if s.Sound() && s.currentStep().Pause == nil {
		s.Pauses = slices.DeleteFunc(slices.Clone(s.Pauses), func(pause v1alpha1.PauseCondition) bool { return pause.Reason == v1alpha1.PauseReasonCanaryPauseStep })
	}
	return s
}

func isRouteStep(step v1alpha1.CanaryStep) bool {
	return step.SetHeaderRoute != nil || step.SetMirrorRoute != nil
}

// routeStepIsInForce lets a step through whose route is left out for now, for want of a canary to send requests to.
func routeStepIsInForce(s state) *pass.Wait {
	route := routeOf(s)
	wanted := route != nil && slices.Contains(route.Steps, s.step())
	inForce := slices.Contains(s.AppliedTraffic().RouteSteps, s.step())
	return waitIf(wanted && !inForce, pass.GateTraffic, "waiting for the traffic to be moved")
}

// stepPluginRun is the status of the current step's plugin, or a zero one if that has not run.
func stepPluginRun(s state) v1alpha1.StepPluginStatus {
	return lists.Find(s.StepPlugins, func(status v1alpha1.StepPluginStatus) bool {
		return status.Index == s.step() && status.Operation == v1alpha1.StepPluginOperationRun
	})
}

func stepPluginIsDone(s state) *pass.Wait {
	if run := stepPluginRun(s); run.Disabled || run.Phase == v1alpha1.StepPluginPhaseSuccessful {
		return nil
	}
	return &pass.Wait{Gate: pass.GateStepPlugin, Reason: "waiting for step plugin " + s.currentStep().Plugin.Name, RunStepPlugin: true}
}
