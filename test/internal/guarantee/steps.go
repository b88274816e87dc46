package guarantee

// This file reads a strategy as the documentation describes it: as a row of gates, each with what opens it. A position
// is the index of a gate. The last gate of either strategy asks for every pod, and beyond it lies the promotion.

import (
	"time"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	"github.com/argoproj/argo-rollouts/utils/conditions"
	"github.com/argoproj/argo-rollouts/utils/defaults"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/utils/ptr"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	pluginapi "github.com/argoproj-labs/rollouts-resource-plugin/pkg/apis/resourceplugin/v1alpha1"
)

// gate is open if all that it asks for is there. A step that leaves no trace outside the status, such as a step
// plugin's, has the zero gate.
type gate struct {
	// pods and previewPods must have been ready on the new revision, in the workload and in its preview set.
	pods, previewPods int
	wait              time.Duration
	// check must have succeeded.
	check check
	// isPause says that a promote opens the gate, and needsPromote that nothing else does.
	isPause, needsPromote bool
}

// The positions of a blue-green update.
const (
	atPreviewPods = iota
	atPrePromotionAnalysis
	atApproval
	atActivePods
	atScaleDownDelay
	atPostPromotionAnalysis
	atReplacing
)

// strategy is a Rollout's, with the one plugin setting that changes its meaning.
type strategy struct {
	v1alpha1.RolloutStrategy
	sideBySide bool
}

func strategyOf(rollout *api.Rollout) strategy {
	return strategy{rollout.Spec.Strategy, rollout.Plugin.Config["blueGreen"] == "sideBySide"}
}

// hasSeenSteps is false between an edit of the steps and the controller's answer, when the index counts other steps.
func hasSeenSteps(rollout *api.Rollout) bool {
	return rollout.Status.CurrentStepHash == conditions.ComputeStepHash(rollout.Rollout)
}

func (s strategy) steps() []v1alpha1.CanaryStep {
	if s.Canary == nil {
		return nil
	}
	return s.Canary.Steps
}

func (s strategy) lastPosition() int {
	if s.BlueGreen != nil {
		return atReplacing
	}
	return len(s.steps())
}

// positionIn is where the status says that the update stands.
func (s strategy) positionIn(rollout *api.Rollout) int {
	switch {
	case rollout.Status.PromoteFull:
		return s.lastPosition()
	case s.BlueGreen != nil:
		return map[pluginapi.Stage]int{
			pluginapi.StagePromoting: atActivePods, pluginapi.StageSwitched: atScaleDownDelay, pluginapi.StageReplacing: atReplacing,
		}[rollout.PluginStatus.Stage]
	}
	return min(max(int(stepOf(rollout)), 0), s.lastPosition())
}

// pausedPosition is where a blue-green update stands if it waits for its approval, and otherwise 0.
func (s strategy) pausedPosition(rollout *api.Rollout) int {
	if s.BlueGreen != nil && len(rollout.Status.PauseConditions) > 0 {
		return atApproval
	}
	return 0
}

// sharedWith is how many gates from the first on are the same in both.
func (s strategy) sharedWith(other strategy) (count int) {
	switch {
	case s.BlueGreen != nil && other.BlueGreen != nil:
		return atReplacing + 1
	case s.BlueGreen != nil || other.BlueGreen != nil:
		return 0
	}
	ours, theirs := s.steps(), other.steps()
	for count < min(len(ours), len(theirs)) && equality.Semantic.DeepEqual(ours[count], theirs[count]) {
		count++
	}
	if count == len(ours) && count == len(theirs) {
		return count + 1
	}
	return count
}

func (s strategy) gateAt(position, total int) gate {
	switch {
	case position >= s.lastPosition():
		return gate{pods: total}
	case s.BlueGreen != nil:
		return s.blueGreenGate(position, total)
	}
	switch step := s.steps()[position]; {
	case step.Pause != nil:
		return gate{isPause: true, needsPromote: step.Pause.Duration == nil, wait: time.Duration(step.Pause.DurationSeconds()) * time.Second}
	case step.Analysis != nil:
		return analysisGate(step.Analysis, check{v1alpha1.RolloutTypeStepLabel, position})
	case step.Experiment != nil:
		return gate{check: check{experiment, position}}
	case step.SetWeight != nil || step.SetCanaryScale != nil:
		return gate{pods: canaryAllowance(s.Canary, position, total)}
	}
	return gate{}
}

func analysisGate(analysis *v1alpha1.RolloutAnalysis, run check) gate {
	if analysis == nil || len(analysis.Templates) == 0 {
		return gate{}
	}
	return gate{check: run}
}

func (s strategy) blueGreenGate(position, total int) gate {
	// In place a lone pod is both sides, so there is no old side to keep.
	keepsNoOldSide := total == 0 || (total == 1 && !s.sideBySide)
	switch blueGreen := s.BlueGreen; {
	case position == atPreviewPods && s.sideBySide:
		return gate{previewPods: min(int(ptr.Deref(blueGreen.PreviewReplicaCount, int32(total))), total)}
	case position == atPreviewPods:
		return gate{pods: min(int(ptr.Deref(blueGreen.PreviewReplicaCount, int32(total/2))), total-1)}
	case position == atPrePromotionAnalysis:
		return analysisGate(blueGreen.PrePromotionAnalysis, check{kind: v1alpha1.RolloutTypePrePromotionLabel})
	case position == atApproval:
		return gate{isPause: true, needsPromote: !ptr.Deref(blueGreen.AutoPromotionEnabled, true), wait: time.Duration(blueGreen.AutoPromotionSeconds) * time.Second}
	case position == atActivePods && s.sideBySide:
		return gate{previewPods: total}
	case position == atActivePods:
		return gate{pods: min((total+1)/2, total-1)}
	case position == atScaleDownDelay && !keepsNoOldSide:
		return gate{wait: defaults.GetScaleDownDelaySecondsOrDefault(&v1alpha1.Rollout{Spec: v1alpha1.RolloutSpec{Strategy: s.RolloutStrategy}})}
	case position == atPostPromotionAnalysis && total > 0:
		return analysisGate(blueGreen.PostPromotionAnalysis, check{kind: v1alpha1.RolloutTypePostPromotionLabel})
	}
	return gate{}
}

// allowance is how many of total pods may be on the new revision at a position.
func (s strategy) allowance(position, total int) int {
	switch {
	case position >= s.lastPosition():
		return total
	case s.BlueGreen == nil:
		return canaryAllowance(s.Canary, position, total)
	case s.sideBySide:
		return 0
	}
	half := (total + 1) / 2
	preview := min(int(ptr.Deref(s.BlueGreen.PreviewReplicaCount, int32(half))), max(total-1, 1))
	if position < atActivePods {
		return max(preview, 1)
	}
	return max(preview, half)
}

func canaryAllowance(canary *v1alpha1.CanaryStrategy, index, total int) int {
	var weight int32
	var scale v1alpha1.SetCanaryScale
	routing := canary.TrafficRouting
	for _, step := range canary.Steps[:index+1] {
		weight, scale = ptr.Deref(step.SetWeight, weight), ptr.Deref(step.SetCanaryScale, scale)
		if replacesScale := step.SetWeight != nil && routing == nil; replacesScale || scale.MatchTrafficWeight {
			scale = v1alpha1.SetCanaryScale{}
		}
	}
	share, count, most := int(ptr.Deref(scale.Weight, weight)), 0, total
	full := int(ptr.Deref(ptr.Deref(routing, v1alpha1.RolloutTrafficRouting{}).MaxTrafficWeight, 100))
	switch {
	case scale.Replicas != nil:
		count = int(*scale.Replicas)
	case share > 0 && routing == nil:
		count = max(total*share/100, 1)
	case share > 0:
		count = max((total*share+full-1)/max(full, 1), int(ptr.Deref(canary.MinPodsPerReplicaSet, 0)), 1)
	}
	if stableHasTraffic := routing != nil && int(weight) < full; stableHasTraffic && total > 1 {
		most = total - 1
	}
	return min(count, most)
}
