package decide

import (
	"slices"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
)

func (d *decider) pauseFor(reason v1alpha1.PauseReason) *v1alpha1.PauseCondition {
	for i, pause := range d.status.PauseConditions {
		if pause.Reason == reason {
			return &d.status.PauseConditions[i]
		}
	}
	return nil
}

func (d *decider) pause(reason v1alpha1.PauseReason) *v1alpha1.PauseCondition {
	if d.pauseFor(reason) == nil {
		d.status.PauseConditions = append(d.status.PauseConditions, v1alpha1.PauseCondition{Reason: reason, StartTime: d.now.Rfc3339Copy()})
		d.status.ControllerPause = true
	}
	return d.pauseFor(reason)
}

func (d *decider) unpause(reason v1alpha1.PauseReason) {
	d.status.PauseConditions = slices.DeleteFunc(d.status.PauseConditions, func(pause v1alpha1.PauseCondition) bool { return pause.Reason == reason })
	if len(d.status.PauseConditions) == 0 {
		d.status.PauseConditions, d.status.ControllerPause = nil, false
	}
}

// sitOut holds a pause until the user ends it or, if it is timed, its time is up. It reports whether it is over.
func (d *decider) sitOut(reason v1alpha1.PauseReason, timed bool, duration int32) bool {
	if d.resumed {
		d.resumed = false
		return true
	}
	if start := d.pause(reason).StartTime; !timed || !d.elapsed(start.Add(seconds(duration))) {
		return false
	}
	d.unpause(reason)
	return true
}

// halted is true while the user, or a result that needs the user, stops the update where it is.
func (d *decider) halted() bool {
	return d.spec.Paused || d.pauseFor(v1alpha1.PauseReasonInconclusiveAnalysis) != nil || d.pauseFor(v1alpha1.PauseReasonInconclusiveExperiment) != nil
}

func (d *decider) paused() bool { return d.spec.Paused || len(d.status.PauseConditions) > 0 }
