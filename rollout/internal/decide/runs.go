package decide

// This file follows AnalysisRuns and Experiments: a failure aborts the update, an inconclusive result pauses it,
// and a promote out of that pause tries again.

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"

	pluginapi "github.com/argoproj-labs/rollouts-resource-plugin/pkg/apis/resourceplugin/v1alpha1"
	"github.com/argoproj-labs/rollouts-resource-plugin/rollout/internal/pass"
)

func hasTemplates(analysis *v1alpha1.RolloutAnalysis) bool {
	return analysis != nil && len(analysis.Templates) > 0
}

func hasFailed(phase v1alpha1.AnalysisPhase) bool {
	return phase == v1alpha1.AnalysisPhaseFailed || phase == v1alpha1.AnalysisPhaseError
}

func forgetRun(s state, kind pass.RunKind) state {
	s.Analyses[kind] = v1alpha1.RolloutAnalysisRunStatus{}
	return s
}

func followAnalyses(s state) state {
	for _, kind := range pass.RunKinds {
		if s.Advancing() && s.Analyses[kind].Name != "" && !isOnlyOnShow(s, kind) {
			s = followAnalysis(s, kind)
		}
	}
	return s
}

// isOnlyOnShow is true for a blue-green run whose part of the update is over.
func isOnlyOnShow(s state, kind pass.RunKind) bool {
	switch kind {
	case pass.PrePromotionRun:
		return skipsSteps(s) || s.Stage != pluginapi.StagePreview || previewHasPassed(s)
	case pass.PostPromotionRun:
		return skipsSteps(s) || s.Stage != pluginapi.StageSwitched
	}
	return false
}

func followAnalysis(s state, kind pass.RunKind) state {
	known := s.Analyses[kind]
	run, exists := s.Runs[known.Name]
	retried := s.Resumed && known.Status == v1alpha1.AnalysisPhaseInconclusive
	leftBehind := (kind == pass.StepRun && run.Step != s.step()) || (kind == pass.BackgroundRun && !wantsBackgroundRun(s))
	switch obsolete := !exists || retried || leftBehind; {
	case obsolete && !s.Sound():
		return s
	case obsolete:
		// A promote that asks for another try does not also approve the preview.
		s.Resumed = s.Resumed && kind != pass.PrePromotionRun
		return forgetRun(s, kind)
	}

	// A new run has no phase yet, but the CRD demands one.
	phase := cmp.Or(run.Phase, v1alpha1.AnalysisPhasePending)
	if phase != known.Status && phase != v1alpha1.AnalysisPhasePending {
		s = announce(s, pass.Event{Warning: hasFailed(phase), Reason: "AnalysisRun" + string(phase),
			Message: fmt.Sprintf("%s AnalysisRun %s went from %s to %s", kind, known.Name, known.Status, phase)})
	}
	s.Analyses[kind].Status, s.Analyses[kind].Message = phase, run.Message
	measuredNothing := s.Sound() && kind != pass.BackgroundRun && pass.NewSide(s.Workload, unitsOf(s)).Available == 0
	if phase == v1alpha1.AnalysisPhaseSuccessful && measuredNothing {
		return forgetRun(s, kind)
	}
	return followResult(s, fmt.Sprintf("%s analysis %s", kind, known.Name), run, v1alpha1.PauseReasonInconclusiveAnalysis)
}

func followExperiment(s state) state {
	name, run := s.ExperimentName, s.Experiment
	if name == "" || !s.Advancing() {
		return s
	}
	obsolete := run == nil || run.Step != s.step() || (s.Resumed && run.Phase == v1alpha1.AnalysisPhaseInconclusive)
	if !obsolete {
		return followResult(s, "Experiment "+name, *run, v1alpha1.PauseReasonInconclusiveExperiment)
	}
	if s.Sound() {
		s.ExperimentName = ""
	}
	return s
}

func followResult(s state, title string, run pass.Run, inconclusive v1alpha1.PauseReason) state {
	switch {
	case hasFailed(run.Phase):
		return abort(s, strings.TrimSuffix(fmt.Sprintf("%s ended as %s: %s", title, run.Phase, run.Message), ": "))
	case run.Phase == v1alpha1.AnalysisPhaseInconclusive:
		return pause(s, inconclusive)
	}
	return s
}

func wantsBackgroundRun(s state) bool {
	analysis := s.canary().Analysis
	if analysis == nil || !hasTemplates(&analysis.RolloutAnalysis) || !s.Advancing() || skipsSteps(s) {
		return false
	}
	return analysis.StartingStep == nil || s.canary().length() == 0 || s.step() >= *analysis.StartingStep
}

func backgroundRunToStart(s state) []pass.RunKind {
	if s.Sound() && !isSettling(s) && wantsBackgroundRun(s) && s.Analyses[pass.BackgroundRun].Name == "" && len(s.newGroup().Units) > 0 {
		return []pass.RunKind{pass.BackgroundRun}
	}
	return nil
}

// analysisHasPassed starts the run only once the new side is available, and counts its success only while it is.
func analysisHasPassed(kind pass.RunKind, analysis *v1alpha1.RolloutAnalysis) gate {
	return func(s state) *pass.Wait {
		switch run := s.Analyses[kind]; {
		case !hasTemplates(analysis):
			return nil
		case run.Status == v1alpha1.AnalysisPhaseSuccessful:
			return firstClosed(s, []gate{hasUnitToMeasure, newSideIsAvailable})
		case run.Name != "":
			return &pass.Wait{Gate: pass.GateAnalysis, Reason: "waiting for AnalysisRun " + run.Name, StopsDeadline: true}
		}
		start := &pass.Wait{Gate: pass.GateAnalysis, Reason: fmt.Sprintf("starting the %s analysis", kind), StartRuns: []pass.RunKind{kind}}
		return cmp.Or(firstClosed(s, []gate{hasUnitToMeasure, newSideIsAvailable, trafficHasSettled}), start)
	}
}

func hasUnitToMeasure(s state) *pass.Wait {
	if goal := unitsOf(s); goal.NewUnits > 0 || pass.NewSide(s.Workload, goal).Available > 0 {
		return nil
	}
	return &pass.Wait{Gate: pass.GatePods, Reason: "waiting for the workload to be scaled up, because an analysis needs a pod on the new revision", StopsDeadline: true}
}

func experimentHasPassed(s state) *pass.Wait {
	switch name := s.ExperimentName; {
	case name == "":
		return &pass.Wait{Gate: pass.GateAnalysis, Reason: "starting the Experiment", StartExperiment: true}
	case s.Experiment.Phase != v1alpha1.AnalysisPhaseSuccessful:
		return &pass.Wait{Gate: pass.GateAnalysis, Reason: "waiting for Experiment " + name, StopsDeadline: true}
	}
	return nil
}
