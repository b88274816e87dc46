package parity

import (
	"testing"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
)

const (
	check = `{templates: [{templateName: check}]}`

	successful   = v1alpha1.AnalysisPhaseSuccessful
	failed       = v1alpha1.AnalysisPhaseFailed
	inconclusive = v1alpha1.AnalysisPhaseInconclusive
)

// analysing starts an update and waits for the analysis at its second step. A pause follows it.
func analysing(t *testing.T, analysis string) *pair {
	t.Helper()
	p := start(t, `canary: {steps: [{setWeight: 50}, {analysis: `+analysis+`}, {pause: {}}]}`)
	p.update("v2")
	p.agree(progressing, 1, both("step run", "app-v2-2-1 Running"), both("pods", "v1 v2"))
	return p
}

func TestStepAnalysisSucceeds(t *testing.T) {
	p := analysing(t, `{templates: [{templateName: check}], analysisRunMetadata: {labels: {team: data}, annotations: {note: kept}}, args: [
		{name: stable, valueFrom: {podTemplateHashValue: Stable}},
		{name: latest, valueFrom: {podTemplateHashValue: Latest}},
		{name: field, valueFrom: {fieldRef: {fieldPath: metadata.name}}}]}`)
	p.conclude(successful)
	p.agree(paused, 2, both("args of run app-v2-2-1", "stable=v1 latest=v2 field=app"), both("Normal AnalysisRunSuccessful", sent))
}

func TestStepAnalysisFailsAndIsRetried(t *testing.T) {
	p := analysing(t, check)
	p.conclude(failed)
	p.agree(degraded, 0, both("pods", "v1 v1"), both("Warning AnalysisRunFailed", sent))
	p.cli("retry rollout")
	p.agree(progressing, 1, both("step run", "app-v2-2-1.1 Running"))
	p.conclude(v1alpha1.AnalysisPhaseError)
	p.agree(degraded, 0, both("pods", "v1 v1"), both("Warning AnalysisRunError", sent))
}

func TestStepAnalysisIsInconclusive(t *testing.T) {
	p := analysing(t, check)
	p.conclude(inconclusive)
	p.agree(paused, 1, both("pauses", "InconclusiveAnalysisRun"))
	p.cli("promote")
	p.agree(paused, 2, both("pauses", "CanaryPauseStep"))
}

func TestPromoteSkipsARunningAnalysis(t *testing.T) {
	p := analysing(t, check)
	p.cli("promote")
	p.agree(paused, 2, both("run app-v2-2-1", "terminated Successful"))
}

func TestNewRevisionStopsAnAnalysis(t *testing.T) {
	p := analysing(t, check)
	p.update("v3")
	p.agree(progressing, 1, both("run app-v2-2-1", "terminated Successful"), both("step run", "app-v3-3-1 Running"))
	p.cli("abort")
	p.agree(degraded, 0, both("run app-v3-3-1", "terminated Successful"), both("pods", "v1 v1"))
}

func TestBackgroundAnalysisFromAStartingStep(t *testing.T) {
	p := pausedOnV2(t, `canary: {analysis: {templates: [{templateName: check}], startingStep: 2}, steps: [{setWeight: 50}, {pause: {}}, {pause: {}}]}`)
	p.agree(paused, 1, both("background run", ""))
	p.cli("promote")
	p.agree(paused, 2, both("background run", "app-v2-2 Running"))
	p.cli("promote")
	p.agree(healthy, 3, both("run app-v2-2", "terminated Successful"))
}

func inBackground(t *testing.T) *pair {
	t.Helper()
	p := start(t, `canary: {analysis: `+check+`, steps: [{setWeight: 50}, {pause: {}}, {pause: {}}]}`)
	p.update("v2")
	p.agree(paused, 1, both("background run", "app-v2-2 Running"))
	return p
}

func TestBackgroundAnalysisFails(t *testing.T) {
	p := inBackground(t)
	p.conclude(failed)
	p.agree(degraded, 0, pauseEndsWithAbort, both("pods", "v1 v1"))
}

func TestBackgroundAnalysisIsInconclusive(t *testing.T) {
	p := inBackground(t)
	p.conclude(inconclusive)
	p.agree(paused, 1, both("pauses", "CanaryPauseStep InconclusiveAnalysisRun"))
	p.cli("promote")
	p.agree(paused, 2, both("background run", "app-v2-2.1 Running"))
}

func experimenting(t *testing.T) *pair {
	t.Helper()
	p := start(t, `canary: {steps: [{experiment: {scaleDownDelaySeconds: 0,
		templates: [{name: baseline, specRef: stable}, {name: trial, specRef: canary}],
		analyses: [{name: check, templateName: check, requiredForCompletion: true}]}}, {pause: {}}]}`)
	p.update("v2")
	p.agree(progressing, 0, both("experiment app-v2-2-0", "Running"), both("templates of experiment app-v2-2-0", "baseline=app:v1 trial=app:v2"))
	return p
}

func TestExperimentSucceeds(t *testing.T) {
	p := experimenting(t)
	p.conclude(successful)
	p.agree(paused, 1, both("experiment app-v2-2-0", "Successful"), both("pods", "v1 v1"))
}

func TestExperimentFailsAndIsRetried(t *testing.T) {
	p := experimenting(t)
	p.conclude(failed)
	p.agree(degraded, 0, both("experiment app-v2-2-0", "Failed"))
	p.cli("retry rollout")
	p.agree(progressing, 0, both("experiment app-v2-2-0-1", "Running"), retriedReason)
}

func TestExperimentIsInconclusive(t *testing.T) {
	p := experimenting(t)
	p.conclude(inconclusive)
	// While they are paused, only the ordinary Rollout has started the next Experiment.
	for _, twin := range p.twins() {
		twin.rollout.WaitPhase(paused, "InconclusiveExperiment")
	}
	p.cli("promote")
	p.agree(progressing, 0, both("experiment app-v2-2-0", "Inconclusive"), both("experiment app-v2-2-0-1", "Running"), resumedReason)
}
