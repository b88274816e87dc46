package decide

// This file takes a blue-green update through its stages. In Preview the new side starts and is approved. In
// Promoting it grows until it can carry the traffic. In Switched it has the active Service, and the old side is
// kept to go back to. In Replacing the rest of the old side is replaced.

import (
	"fmt"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	"github.com/argoproj/argo-rollouts/utils/defaults"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	pluginapi "github.com/argoproj-labs/rollouts-resource-plugin/pkg/apis/resourceplugin/v1alpha1"
	"github.com/argoproj-labs/rollouts-resource-plugin/rollout/internal/pass"
)

func stageGates(s state) []gate {
	strategy := s.Rollout.Spec.Strategy.BlueGreen
	approval := pauseIsOver(v1alpha1.PauseReasonBlueGreenPause, nil)
	if ptr.Deref(strategy.AutoPromotionEnabled, true) {
		approval = pauseIsOver(v1alpha1.PauseReasonBlueGreenPause, &strategy.AutoPromotionSeconds)
	}
	switch stage := s.Stage; {
	case stage == pluginapi.StagePreview && skipsSteps(s):
		return nil
	case stage == pluginapi.StagePreview && previewHasPassed(s):
		return []gate{approval}
	case stage == pluginapi.StagePreview:
		return []gate{analysisHasPassed(pass.PrePromotionRun, strategy.PrePromotionAnalysis), newSideIsAvailable, trafficHasSettled, applicationIsHealthy, approval}
	case stage == pluginapi.StagePromoting:
		return []gate{newSideIsAvailable}
	case stage == pluginapi.StageSwitched && skipsSteps(s):
		return []gate{activeServiceHasSwitched, targetsAreRegistered}
	case stage == pluginapi.StageSwitched:
		return []gate{
			activeServiceHasSwitched, targetsAreRegistered, analysisHasPassed(pass.PostPromotionRun, strategy.PostPromotionAnalysis),
			scaleDownDelayIsOver, newSideIsAvailable,
		}
	}
	return []gate{goalIsMet}
}

// previewHasPassed is true in the pause and just out of it, because the pause comes after the preview's checks.
func previewHasPassed(s state) bool {
	_, paused := s.Pause(v1alpha1.PauseReasonBlueGreenPause)
	return paused || (s.Resumed && s.Analyses[pass.PrePromotionRun].Status != v1alpha1.AnalysisPhaseInconclusive)
}

func completeStage(s state) state {
	switch s.Stage {
	case pluginapi.StagePreview:
		return enterStage(s, pluginapi.StagePromoting)
	case pluginapi.StagePromoting:
		if nothingToSwitchTo := blueGreenUnits(s, pluginapi.StageSwitched) == 0; !nothingToSwitchTo {
			return enterStage(s, pluginapi.StageSwitched)
		}
		return enterStage(s, pluginapi.StageReplacing)
	case pluginapi.StageSwitched:
		return enterStage(s, pluginapi.StageReplacing)
	}
	return promote(s, "Completed blue-green update")
}

func enterStage(s state, stage pluginapi.Stage) state {
	s.Stage, s.StageSince = stage, nil
	if stage != pluginapi.StagePreview {
		s.StageSince = new(metav1.NewMicroTime(s.Now))
	}
	return s
}

// timeSwitch makes the scale-down delay run from the moment at which the active Service really switched.
func timeSwitch(s state) state {
	switch {
	case !s.Sound() || s.Stage != pluginapi.StageSwitched || s.Rollout.Spec.Strategy.BlueGreen == nil:
	case activeServiceHasSwitched(s) != nil:
		s.StageSince = nil
	case s.StageSince == nil:
		return enterStage(s, pluginapi.StageSwitched)
	}
	return s
}

func activeServiceHasSwitched(s state) *pass.Wait {
	goal := unitsOf(s)
	side := pass.NewSide(s.Workload, goal)
	switched := side.Name != "" && s.AppliedTraffic().Main == side.Name
	return waitIf(goal.NewUnits > 0 && !switched, pass.GateTraffic, fmt.Sprintf("waiting for Service %s to switch to the new revision", s.Rollout.Spec.Strategy.BlueGreen.ActiveService))
}

func scaleDownDelayIsOver(s state) *pass.Wait {
	end := s.StageSince.Add(defaults.GetScaleDownDelaySecondsOrDefault(s.Rollout.Rollout))
	if !s.Now.Before(end) {
		return nil
	}
	return &pass.Wait{Gate: pass.GateTimer, Reason: "waiting for scaleDownDelaySeconds before replacing the old pods", Until: end, StopsDeadline: true}
}

// blueGreenUnits is how many units belong on the new revision at a stage.
func blueGreenUnits(s state, stage pluginapi.Stage) int32 {
	strategy, total := s.Rollout.Spec.Strategy.BlueGreen, s.Workload.Total
	approved := stage != pluginapi.StagePreview
	var least int32
	if hasTemplates(strategy.PrePromotionAnalysis) {
		// An analysis needs a pod to measure.
		least = 1
	}
	// In place, a lone unit is both sides. It is replaced last, unless an analysis has to measure it after the switch.
	analysesLoneUnit := total == 1 && hasTemplates(strategy.PostPromotionAnalysis)
	switch {
	case stage == pluginapi.StageReplacing, approved && (s.Workload.SideBySide || analysesLoneUnit):
		return total
	case s.Workload.SideBySide:
		return min(max(ptr.Deref(strategy.PreviewReplicaCount, total), least), total)
	case approved:
		least = max(least, (total+1)/2)
	}
	return max(min(max(ptr.Deref(strategy.PreviewReplicaCount, total/2), least), total-1), 0)
}
