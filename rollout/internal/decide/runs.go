package decide

import (
	"cmp"
	"fmt"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
)

// Run is what the decision needs to know about an AnalysisRun or an Experiment.
type Run struct {
	Phase   v1alpha1.AnalysisPhase
	Message string
	// Step is the index of the step that started it.
	Step int32
	// Destinations are an Experiment's shares of the traffic.
	Destinations []v1alpha1.WeightDestination
}

// RunKind is the part of a strategy that an AnalysisRun belongs to. Its value is the run's rollout-type label.
type RunKind string

// The kinds of AnalysisRun.
const (
	StepRun          RunKind = v1alpha1.RolloutTypeStepLabel
	BackgroundRun    RunKind = v1alpha1.RolloutTypeBackgroundRunLabel
	PrePromotionRun  RunKind = v1alpha1.RolloutTypePrePromotionLabel
	PostPromotionRun RunKind = v1alpha1.RolloutTypePostPromotionLabel
)

// RunKinds lists them.
var RunKinds = []RunKind{StepRun, BackgroundRun, PrePromotionRun, PostPromotionRun}

// Slot is the status field that names the current run of this kind.
func (k RunKind) Slot(status *v1alpha1.RolloutStatus) **v1alpha1.RolloutAnalysisRunStatus {
	switch k {
	case StepRun:
		return &status.Canary.CurrentStepAnalysisRunStatus
	case BackgroundRun:
		return &status.Canary.CurrentBackgroundAnalysisRunStatus
	case PrePromotionRun:
		return &status.BlueGreen.PrePromotionAnalysisRunStatus
	}
	return &status.BlueGreen.PostPromotionAnalysisRunStatus
}

// watchRun follows a run, starting it if it may, and aborts or pauses on its result. It reports success.
func (d *decider) watchRun(kind RunKind, mayStart bool) bool {
	slot := kind.Slot(d.status)
	var run Run
	if current := *slot; current != nil {
		var exists bool
		// Resuming after an inconclusive result means trying again.
		if run, exists = d.in.Runs[current.Name]; !exists || (d.resumed && current.Status == v1alpha1.AnalysisPhaseInconclusive) {
			*slot = nil
		}
	}
	current := *slot
	if current == nil {
		if mayStart {
			d.StartRuns = append(d.StartRuns, kind)
		}
		return false
	}
	// A new run has no phase yet, but the CRD demands one.
	phase := cmp.Or(run.Phase, v1alpha1.AnalysisPhasePending)
	failed := phase == v1alpha1.AnalysisPhaseFailed || phase == v1alpha1.AnalysisPhaseError
	if phase != current.Status && phase != v1alpha1.AnalysisPhasePending {
		d.Events = append(d.Events, Event{Warning: failed, Reason: "AnalysisRun" + string(phase),
			Message: fmt.Sprintf("%s AnalysisRun %s went from %s to %s", kind, current.Name, current.Status, phase)})
	}
	current.Status, current.Message = phase, run.Message
	switch {
	case failed:
		d.abort(withDetail(fmt.Sprintf("%s analysis %s ended as %s", kind, current.Name, phase), run.Message))
	case phase == v1alpha1.AnalysisPhaseInconclusive:
		d.pause(v1alpha1.PauseReasonInconclusiveAnalysis)
	}
	return phase == v1alpha1.AnalysisPhaseSuccessful
}

// analysisPassed gates the update on a run. The run starts only once the new revision's units are available,
// and its success counts only while they are.
func (d *decider) analysisPassed(kind RunKind) bool {
	goal := d.goal()
	side := d.newSide(goal)
	inPlace := side.Available > 0 && side.Available >= goal.NewUnits
	succeeded := d.watchRun(kind, inPlace && d.routeSettled())
	slot := kind.Slot(d.status)
	switch {
	case succeeded && side.Available == 0:
		// It cannot have measured the new revision to the end, so it is run again.
		*slot = nil
	case succeeded:
		return inPlace
	case *slot != nil && d.advancing():
		d.awaited, d.untimed = "waiting for AnalysisRun "+(*slot).Name, true
	case d.workload.Total == 0 && d.advancing():
		d.awaited, d.untimed = "waiting for the workload to be scaled up, because an analysis needs a pod on the new revision", true
	}
	return false
}

func (d *decider) experimentPassed() bool {
	canary, experiment := &d.status.Canary, d.in.Experiment
	if canary.CurrentExperiment == "" || (d.resumed && experiment.Phase == v1alpha1.AnalysisPhaseInconclusive) {
		canary.CurrentExperiment, d.StartExperiment = "", true
		return false
	}
	switch experiment.Phase {
	case v1alpha1.AnalysisPhaseSuccessful:
		return true
	case v1alpha1.AnalysisPhaseFailed, v1alpha1.AnalysisPhaseError:
		d.abort(withDetail(fmt.Sprintf("Experiment %s ended as %s", canary.CurrentExperiment, experiment.Phase), experiment.Message))
	case v1alpha1.AnalysisPhaseInconclusive:
		d.pause(v1alpha1.PauseReasonInconclusiveExperiment)
	default:
		d.awaited, d.untimed = "waiting for Experiment "+canary.CurrentExperiment, true
	}
	return false
}

func withDetail(message, detail string) string {
	if message == "" || detail == "" {
		return message + detail
	}
	return message + ": " + detail
}
