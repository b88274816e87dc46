package decide

import (
	"cmp"
	"fmt"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	"github.com/argoproj/argo-rollouts/utils/defaults"
	"k8s.io/utils/ptr"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
)

// blueGreenUnits is how many units belong on the new revision at a stage.
func (d *decider) blueGreenUnits(stage api.Stage) int32 {
	strategy, total := d.spec.Strategy.BlueGreen, d.workload.Total
	count := strategy.PreviewReplicaCount
	var least int32
	if hasTemplates(strategy.PrePromotionAnalysis) {
		// An analysis needs a pod to measure.
		least = 1
	}
	switch {
	case stage == api.StageReplacing, d.workload.SideBySide && stage != api.StagePreview:
		return total
	case d.workload.SideBySide:
		return min(max(ptr.Deref(count, total), least), total)
	}
	units := max(ptr.Deref(count, total/2), least)
	if stage != api.StagePreview {
		units = max(units, (total+1)/2)
	}
	return max(min(units, total-1), 0)
}

func (d *decider) enterStage(stage api.Stage) {
	d.progress.Stage, d.progress.StageSince = stage, nil
	if stage != api.StagePreview {
		d.progress.StageSince = d.microNow()
	}
	blueGreen := d.spec.Strategy.BlueGreen
	d.status.BlueGreen.ScaleUpPreviewCheckPoint = stage != api.StagePreview && blueGreen != nil && blueGreen.PreviewReplicaCount != nil
}

// advanceBlueGreen passes every stage that is done, and promotes after the last.
func (d *decider) advanceBlueGreen() {
	if d.hurried() {
		d.endChecks()
	}
	for d.advancing() {
		stage := d.progress.Stage
		if !d.stageDone(stage) || d.halted() {
			break
		}
		switch stage {
		case api.StagePreview:
			d.enterStage(api.StagePromoting)
		case api.StagePromoting:
			d.enterStage(api.StageSwitched)
		case api.StageSwitched:
			d.enterStage(api.StageReplacing)
		default:
			d.promote("Completed blue-green update")
		}
	}
}

func (d *decider) stageDone(stage api.Stage) bool {
	goal := d.goal()
	side := d.newSide(goal)
	switch stage {
	case api.StagePreview:
		return d.hurried() || d.previewApproved(side.Available >= goal.NewUnits)
	case api.StagePromoting:
		return side.Available >= goal.NewUnits
	case api.StageSwitched:
		return d.switchApproved(side, goal.NewUnits)
	}
	return d.holds()
}

// switchApproved runs the analysis and the delay that stand between the switch and the loss of the old side.
func (d *decider) switchApproved(side resourceplugin.Group, units int32) bool {
	strategy := d.spec.Strategy.BlueGreen
	if traffic := d.progress.Traffic; units > 0 && (traffic == nil || side.Name == "" || traffic.Main != side.Name) {
		d.awaited = fmt.Sprintf("waiting for Service %s to switch to the new revision", strategy.ActiveService)
		// The delay runs from the switch itself.
		d.progress.StageSince = nil
		if d.status.BlueGreen.PostPromotionAnalysisRunStatus != nil {
			d.watchRun(PostPromotionRun, false)
		}
		return false
	}
	if d.hurried() {
		return true
	}
	d.progress.StageSince = cmp.Or(d.progress.StageSince, d.microNow())
	if hasTemplates(strategy.PostPromotionAnalysis) && !d.analysisPassed(PostPromotionRun) {
		return false
	}
	if !d.elapsed(d.progress.StageSince.Add(defaults.GetScaleDownDelaySecondsOrDefault(d.Rollout.Rollout))) {
		d.awaited, d.untimed = "waiting for scaleDownDelaySeconds before replacing the old pods", true
		return false
	}
	return side.Available >= units
}

// previewApproved runs the analysis and then the pause that stand between the preview and the switch.
func (d *decider) previewApproved(previewAvailable bool) bool {
	strategy := d.spec.Strategy.BlueGreen
	automatic := ptr.Deref(strategy.AutoPromotionEnabled, true)
	// The pause comes after the analysis, so being in it, or just out of it, shows that the analysis passed.
	current := d.status.BlueGreen.PrePromotionAnalysisRunStatus
	retrying := current != nil && current.Status == v1alpha1.AnalysisPhaseInconclusive
	if d.pauseFor(v1alpha1.PauseReasonBlueGreenPause) == nil && (!d.resumed || retrying) {
		if (hasTemplates(strategy.PrePromotionAnalysis) && !d.analysisPassed(PrePromotionRun)) || !previewAvailable || !d.routeSettled() {
			return false
		}
	}
	if d.spec.Paused {
		// The CLI clears the pause first and spec.paused second, and the promotion must survive in between.
		d.status.ControllerPause = d.status.ControllerPause || d.resumed
		return false
	}
	if automatic && strategy.AutoPromotionSeconds == 0 {
		d.unpause(v1alpha1.PauseReasonBlueGreenPause)
		return true
	}
	return d.sitOut(v1alpha1.PauseReasonBlueGreenPause, automatic, strategy.AutoPromotionSeconds)
}

func hasTemplates(analysis *v1alpha1.RolloutAnalysis) bool {
	return analysis != nil && len(analysis.Templates) > 0
}

func (d *decider) blueGreenRoute() *Route {
	goal, total := d.goal(), d.workload.Total
	side := d.newSide(goal)
	var main resourceplugin.Group
	switch stage := d.progress.Stage; {
	case !d.advancing() || stage == api.StagePreview || stage == api.StagePromoting:
		// Back at once while the old side is still as large as it was left at the switch.
		kept := total
		if !d.workload.SideBySide {
			kept -= d.blueGreenUnits(api.StageSwitched)
		}
		main = d.mainFollowing(d.stable(), min(kept, total/2))
		if main.Temporary && d.workload.CannotRevert {
			// The stable revision will not grow again, and the temporary group must not serve for good.
			main = d.mainFollowing(d.largestLastingGroup(), total/2)
		}
	case stage == api.StageSwitched:
		main = d.mainFollowing(side, total/2)
	case d.workload.SideBySide:
		main = d.mainFollowing(side, total)
	default:
		main = d.mainFollowing(side, total/2)
	}
	route := &Route{Main: main, Trial: main, Serving: []string{main.Name}}
	if d.advancing() && d.progress.Stage != api.StageReplacing && side.Ready > 0 {
		route.Trial = side
	}
	if d.spec.Strategy.BlueGreen.PreviewService != "" {
		route.Serving = union(route.Serving, []string{route.Trial.Name})
	}
	return route
}

func (d *decider) largestLastingGroup() resourceplugin.Group {
	largest := d.stable()
	for _, group := range d.workload.Groups {
		if !group.Temporary && group.Ready > largest.Ready {
			largest = group
		}
	}
	return largest
}
