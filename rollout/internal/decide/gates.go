package decide

// This file answers "may the update advance?". The answer is an ordered list of gates: first those that every
// update must pass, then those of the current canary step or blue-green stage, and then the application's.
// The first reason wins.

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/argoproj-labs/rollouts-resource-plugin/rollout/internal/pass"
)

// A gate returns a reason to wait, or nil to let the update through.
type gate func(state) *pass.Wait

// commonGates stand before every step and stage.
var commonGates = []gate{specIsValid, factsAreKnown, notPausedByUser, nothingNeedsTheUser, templatesHaveSettled, newUnitsAreSteady}

func firstClosed(s state, gates []gate) *pass.Wait {
	for _, gate := range gates {
		if wait := gate(s); wait != nil {
			return wait
		}
	}
	return nil
}

func gatesOf(s state) []gate {
	switch {
	case !s.Advancing():
		return commonGates
	case s.Rollout.Spec.Strategy.BlueGreen != nil:
		return slices.Concat(commonGates, stageGates(s), []gate{applicationIsHealthy})
	}
	return slices.Concat(commonGates, stepGates(s), []gate{applicationIsHealthy})
}

func firstWait(s state) pass.Wait { return *cmp.Or(firstClosed(s, gatesOf(s)), &pass.Wait{}) }

// advance passes every step or stage whose gates are all open, and begins the pause that stops it, if one does.
func advance(s state) state {
	s = leaveOtherPauseStep(timeSwitch(s))
	for s.Advancing() && firstClosed(s, gatesOf(s)) == nil {
		if s.Rollout.Spec.Strategy.BlueGreen != nil {
			s = timeSwitch(completeStage(s))
		} else {
			s = completeStep(s)
		}
		s.Pauses, s.Resumed = nil, false
	}
	// A promote is kept while a common gate or the application keeps it from being used. The CLI, for one, clears
	// the pause first and spec.paused second.
	s.Resumed = s.Resumed && s.Advancing() && (firstClosed(s, commonGates) != nil || firstWait(s).ForApplication)
	if reason := firstWait(s).Pause; reason != "" {
		return pause(s, reason)
	}
	return s
}

func pause(s state, reason v1alpha1.PauseReason) state {
	if _, paused := s.Pause(reason); !paused {
		s.Pauses = append(slices.Clip(s.Pauses), v1alpha1.PauseCondition{Reason: reason, StartTime: metav1.NewTime(s.Now).Rfc3339Copy()})
	}
	return s
}

func waitIf(closed bool, gate pass.Gate, reason string) *pass.Wait {
	if closed {
		return &pass.Wait{Gate: gate, Reason: reason}
	}
	return nil
}

func specIsValid(s state) *pass.Wait { return waitIf(s.Invalid != "", pass.GateInvalidSpec, s.Invalid) }
func notPausedByUser(s state) *pass.Wait {
	return waitIf(s.Rollout.Spec.Paused, pass.GateUser, pass.PausedByUser)
}

func factsAreKnown(s state) *pass.Wait {
	return waitIf(s.Unknown != "" || s.New == "", pass.GatePlugin, cmp.Or(s.Unknown, "waiting for the plugin to report the workload's revision"))
}

func nothingNeedsTheUser(s state) *pass.Wait {
	for _, reason := range []v1alpha1.PauseReason{v1alpha1.PauseReasonInconclusiveAnalysis, v1alpha1.PauseReasonInconclusiveExperiment, pauseReasonStepsEdited, pauseReasonRecreated} {
		if _, paused := s.Pause(reason); paused {
			return &pass.Wait{Gate: pass.GateUser, Reason: string(reason)}
		}
	}
	return nil
}

// pauseIsOver waits for the user's promote or, if there is a duration in seconds, for that to pass.
func pauseIsOver(reason v1alpha1.PauseReason, duration *int32) gate {
	return func(s state) *pass.Wait {
		wait := &pass.Wait{Gate: pass.GateUser, Reason: string(reason), Pause: reason}
		if duration != nil {
			begun, _ := pause(s, reason).Pause(reason)
			wait.Gate, wait.Until = pass.GateTimer, begun.StartTime.Add(seconds(*duration))
		}
		if s.Resumed || (duration != nil && !s.Now.Before(wait.Until)) {
			return nil
		}
		return wait
	}
}

// goalIsMet takes the plugin's word, as long as no unit has failed since it was given.
func goalIsMet(s state) *pass.Wait {
	if s.LastAnswer.Meets(unitsOf(s)) && s.Workload.Revision == s.New && pass.Available(s.Workload) >= pass.Available(s.LastAnswer.Workload) {
		return nil
	}
	return &pass.Wait{Gate: pass.GatePods, Reason: shortfall(s), ForGoal: true}
}

func newSideIsAvailable(s state) *pass.Wait {
	goal := unitsOf(s)
	return waitIf(pass.NewSide(s.Workload, goal).Available < goal.NewUnits, pass.GatePods, shortfall(s))
}

func targetsAreRegistered(s state) *pass.Wait {
	return waitIf(s.AwaitedTargets() != "", pass.GateTraffic, s.AwaitedTargets())
}

// trafficHasSettled waits until the traffic is where the present step wants it.
func trafficHasSettled(s state) *pass.Wait {
	route := routeOf(s)
	switch {
	case route == nil:
		return nil
	case !route.InForce(s.Position):
		return &pass.Wait{Gate: pass.GateTraffic, Reason: "waiting for the traffic to be moved"}
	case route.Weights == nil:
		return nil
	}
	wanted, canary := s.canary().weightAt(s.step()), route.Weights.Canary
	// A lone unit takes all the traffic or none, whatever the weight. So do the units of edited steps if all were kept.
	splittable := s.Workload.Total > 1 && unitsOnNew(s) > 0 && (unitsOnNew(s) < s.Workload.Total || wanted == s.canary().maxWeight)
	if splittable && (canary.Weight != wanted || canary.PodTemplateHash != s.New) {
		return &pass.Wait{Gate: pass.GatePods, Reason: fmt.Sprintf("waiting for both revisions to have the ready pods for weight %d", wanted)}
	}
	return waitIf(!pass.Verified(s.Weights), pass.GateTraffic, fmt.Sprintf("waiting for the router to confirm weight %d", canary.Weight))
}
