package decide

import (
	"fmt"
	"slices"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	"github.com/argoproj/argo-rollouts/utils/conditions"
	"github.com/argoproj/argo-rollouts/utils/replicaset"
	rolloututil "github.com/argoproj/argo-rollouts/utils/rollout"
)

func (d *decider) steps() []v1alpha1.CanaryStep {
	if canary := d.spec.Strategy.Canary; canary != nil {
		return canary.Steps
	}
	return nil
}

func (d *decider) stepCount() int32 { return int32(len(d.steps())) }

func (d *decider) step() int32 {
	if index := d.status.CurrentStepIndex; index != nil {
		return min(max(*index, 0), d.stepCount())
	}
	return 0
}

func (d *decider) setStep(index int32) {
	if d.status.CurrentStepIndex = &index; d.stepCount() == 0 {
		d.status.CurrentStepIndex = nil
	}
}

// advanceCanary passes every step that is done, and promotes after the last.
func (d *decider) advanceCanary() {
	if d.hurried() {
		d.setStep(d.stepCount())
		d.endChecks()
	}
	d.dropChecksOfOtherSteps()
	d.watchBackgroundAnalysis()
	for d.advancing() && !d.halted() && d.step() < d.stepCount() {
		step := d.steps()[d.step()]
		if !d.stepDone(step) {
			return
		}
		d.warnIfStepMovedNothing(step)
		d.setStep(d.step() + 1)
		d.resumed = false
		d.dropChecksOfOtherSteps()
		d.event(conditions.RolloutStepCompletedReason, conditions.RolloutStepCompletedMessage, d.step(), d.stepCount(), rolloututil.CanaryStepString(step))
	}
	if d.advancing() && !d.halted() && d.holds() && d.routeSettled() {
		d.promote(fmt.Sprintf("Completed all %d canary steps", d.stepCount()))
	}
	if d.spec.Paused && d.resumed && d.advancing() {
		// The CLI clears the pause first and spec.paused second, and the promotion must survive in between.
		d.status.ControllerPause = true
	}
}

// dropChecksOfOtherSteps also covers an index that the CLI has moved.
func (d *decider) dropChecksOfOtherSteps() {
	canary := &d.status.Canary
	if current := canary.CurrentStepAnalysisRunStatus; current != nil && d.in.Runs[current.Name].Step != d.step() {
		canary.CurrentStepAnalysisRunStatus = nil
	}
	if experiment := d.in.Experiment; experiment == nil || experiment.Step != d.step() {
		canary.CurrentExperiment = ""
	}
	if d.step() >= d.stepCount() || d.steps()[d.step()].Pause == nil {
		if d.pauseFor(v1alpha1.PauseReasonCanaryPauseStep) != nil {
			d.unpause(v1alpha1.PauseReasonCanaryPauseStep)
		}
	}
}

func (d *decider) stepDone(step v1alpha1.CanaryStep) bool {
	switch {
	case step.Pause != nil:
		return d.sitOut(v1alpha1.PauseReasonCanaryPauseStep, step.Pause.Duration != nil, step.Pause.DurationSeconds())
	case step.Analysis != nil:
		return len(step.Analysis.Templates) == 0 || d.analysisPassed(StepRun)
	case step.Experiment != nil:
		return d.experimentPassed()
	case step.Plugin != nil:
		return d.stepPluginDone(step.Plugin.Name)
	case step.SetHeaderRoute != nil || step.SetMirrorRoute != nil:
		// With no canary to send requests to, the route is left out until there is one.
		traffic := d.progress.Traffic
		return !slices.Contains(d.route().Steps, d.step()) || (traffic != nil && slices.Contains(traffic.RouteSteps, d.step()))
	}
	return d.holds() && d.routeSettled()
}

func (d *decider) warnIfStepMovedNothing(step v1alpha1.CanaryStep) {
	index := d.step()
	asksForUnits := (step.SetWeight != nil && *step.SetWeight > 0 && !d.routed()) || (step.SetCanaryScale != nil && !step.SetCanaryScale.MatchTrafficWeight)
	if units := d.canaryUnits(index); asksForUnits && units == d.canaryUnits(index-1) && (units > 0 || d.workload.Total == 0) {
		d.warningEvent("StepMovesNothing", fmt.Sprintf("step %d (%s) moves no pod: %d of %d are on the new revision before and after it",
			index+1, rolloututil.CanaryStepString(step), units, d.workload.Total))
	}
}

func (d *decider) watchBackgroundAnalysis() {
	background := d.spec.Strategy.Canary.Analysis
	if background == nil || len(background.Templates) == 0 || d.hurried() || replicaset.BeforeStartingStep(d.Rollout.Rollout) {
		d.status.Canary.CurrentBackgroundAnalysisRunStatus = nil
		return
	}
	d.watchRun(BackgroundRun, len(d.target().Units) > 0)
}

func (d *decider) stepPluginDone(name string) bool {
	for _, status := range d.status.Canary.StepPluginStatuses {
		switch {
		case status.Index != d.step() || status.Operation != v1alpha1.StepPluginOperationRun:
		case status.Disabled || status.Phase == v1alpha1.StepPluginPhaseSuccessful:
			return true
		case status.Phase == v1alpha1.StepPluginPhaseFailed:
			d.abort(fmt.Sprintf("Step Plugin %d (%s) failed: %s", status.Index+1, status.Name, status.Message))
			return false
		}
	}
	d.RunStepPlugin, d.awaited = true, "waiting for step plugin "+name
	return false
}

func (d *decider) choosePodMetadata() {
	d.PodMetadata = map[string]*v1alpha1.PodTemplateMetadata{}
	for _, group := range d.workload.Groups {
		isNew := d.updating() && group.Revision == d.status.CurrentPodHash
		switch canary, blueGreen := d.spec.Strategy.Canary, d.spec.Strategy.BlueGreen; {
		case blueGreen != nil && d.Route != nil && group.Name == d.Route.Main.Name:
			d.PodMetadata[group.Name] = blueGreen.ActiveMetadata
		case blueGreen != nil && isNew:
			d.PodMetadata[group.Name] = blueGreen.PreviewMetadata
		case canary != nil && isNew:
			d.PodMetadata[group.Name] = canary.CanaryMetadata
		case canary != nil && group.Revision == d.status.StableRS:
			d.PodMetadata[group.Name] = canary.StableMetadata
		}
	}
}
