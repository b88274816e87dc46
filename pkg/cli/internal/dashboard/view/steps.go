package view

import (
	"fmt"
	"strings"
	"time"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	"github.com/argoproj/argo-rollouts/utils/weightutil"
	"k8s.io/utils/ptr"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	pluginapi "github.com/argoproj-labs/rollouts-resource-plugin/pkg/apis/resourceplugin/v1alpha1"
)

func (f Facts) canarySteps() []v1alpha1.CanaryStep {
	return api.Canary(f.Rollout.Spec.Strategy).Steps
}

func (f Facts) stepIndex() int { return max(0, int(ptr.Deref(f.Rollout.Status.CurrentStepIndex, 0))) }

// currentStep is nil outside the steps of a canary update.
func (f Facts) currentStep() *v1alpha1.CanaryStep {
	if steps := f.canarySteps(); f.isUpdating() && !f.Rollout.Status.Abort && f.stepIndex() < len(steps) {
		return &steps[f.stepIndex()]
	}
	return nil
}

func (f Facts) steps() []Step {
	steps, current := f.stages()
	if f.Rollout.Spec.Strategy.BlueGreen == nil {
		steps, current = nil, min(f.stepIndex(), len(f.canarySteps()))
		for _, step := range f.canarySteps() {
			steps = append(steps, f.describeStep(step))
		}
		steps = append(steps, Step{Title: "Finish", Detail: "every " + f.unit() + " is updated"})
	}
	for i := range steps {
		switch {
		case !f.isUpdating() || f.Rollout.Status.Abort || i > current:
			steps[i].Mark = Pending
		case i < current:
			steps[i].Mark = Passed
		case f.Phase == v1alpha1.RolloutPhasePaused:
			steps[i].Mark = Waiting
		case f.Phase == v1alpha1.RolloutPhaseDegraded:
			steps[i].Mark = Failed
		default:
			steps[i].Mark = Running
		}
	}
	return steps
}

func (f Facts) describeStep(step v1alpha1.CanaryStep) Step {
	switch {
	case step.SetWeight != nil:
		share := "of the " + f.unit() + "s"
		if f.hasRouter() {
			share = "of the traffic"
		}
		return Step{Title: fmt.Sprintf("Update %g%%", f.percent(*step.SetWeight)), Detail: share}
	case waitsForPerson(step):
		return Step{Title: "Pause", Detail: "until you promote"}
	case step.Pause != nil:
		return Step{Title: "Pause", Detail: "for " + shortDuration(step.Pause.DurationSeconds())}
	case step.Analysis != nil:
		return Step{Title: "Analysis", Detail: templateNames(step.Analysis)}
	case step.Experiment != nil:
		return Step{Title: "Experiment", Detail: string(step.Experiment.Duration)}
	case step.SetCanaryScale != nil && step.SetCanaryScale.Replicas != nil:
		return Step{Title: "Scale the canary", Detail: "to " + counted(*step.SetCanaryScale.Replicas, "pod")}
	case step.SetCanaryScale != nil && step.SetCanaryScale.Weight != nil:
		return Step{Title: "Scale the canary", Detail: fmt.Sprintf("to %g%%", f.percent(*step.SetCanaryScale.Weight))}
	case step.SetCanaryScale != nil:
		return Step{Title: "Scale the canary", Detail: "with the traffic"}
	case step.SetHeaderRoute != nil:
		return Step{Title: "Header route", Detail: step.SetHeaderRoute.Name}
	case step.SetMirrorRoute != nil:
		return Step{Title: "Mirror route", Detail: step.SetMirrorRoute.Name}
	case step.Plugin != nil:
		return Step{Title: "Plugin", Detail: step.Plugin.Name}
	}
	return Step{Title: "Unknown step"}
}

func waitsForPerson(step v1alpha1.CanaryStep) bool {
	return step.Pause != nil && step.Pause.Duration == nil
}

// stages are the steps of a blue-green update.
func (f Facts) stages() (steps []Step, current int) {
	strategy, status := f.Rollout.Spec.Strategy.BlueGreen, f.Rollout.Status
	if strategy == nil {
		return nil, 0
	}
	add := func(title, detail string, reached bool) {
		if reached {
			current = len(steps)
		}
		steps = append(steps, Step{Title: title, Detail: detail})
	}
	switched, stage := status.BlueGreen.ActiveSelector == status.CurrentPodHash, f.Rollout.PluginStatus.Stage
	add("Preview", strategy.PreviewService, true)
	if strategy.PrePromotionAnalysis != nil {
		add("Analysis", templateNames(strategy.PrePromotionAnalysis), status.BlueGreen.PrePromotionAnalysisRunStatus != nil)
	}
	if length := f.pauseLength(v1alpha1.PauseReasonBlueGreenPause); length > 0 {
		add("Pause", "for "+shortDuration(strategy.AutoPromotionSeconds), status.ControllerPause)
	} else if !ptr.Deref(strategy.AutoPromotionEnabled, true) {
		add("Pause", "until you promote", status.ControllerPause)
	}
	add("Switch traffic", strategy.ActiveService, switched || stage == pluginapi.StagePromoting)
	post := status.BlueGreen.PostPromotionAnalysisRunStatus
	if strategy.PostPromotionAnalysis != nil {
		add("Analysis", templateNames(strategy.PostPromotionAnalysis), switched && post != nil)
	}
	analysed := strategy.PostPromotionAnalysis == nil || (post != nil && post.Status == v1alpha1.AnalysisPhaseSuccessful)
	add("Finish", "the old pods go", switched && analysed)
	return steps, current
}

func templateNames(analysis *v1alpha1.RolloutAnalysis) string {
	var names []string
	for _, template := range analysis.Templates {
		names = append(names, template.TemplateName)
	}
	return strings.Join(names, ", ")
}

// shortDuration writes ten minutes as "10m" and not "10m0s".
func shortDuration(seconds int32) string {
	return strings.NewReplacer("h0m0s", "h", "m0s", "m").Replace((time.Duration(seconds) * time.Second).String())
}

func (f Facts) hasRouter() bool {
	canary := f.Rollout.Spec.Strategy.Canary
	return canary != nil && canary.TrafficRouting != nil
}

// percent converts a weight, whose full value a router may set to other than 100.
func (f Facts) percent(weight int32) float64 {
	return float64(int64(weight)*10000/int64(max(1, weightutil.MaxTrafficWeight(f.Rollout.Rollout)))) / 100
}
