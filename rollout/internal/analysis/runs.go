package analysis

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/validation"
	analysisutil "github.com/argoproj/argo-rollouts/utils/analysis"
	"github.com/argoproj/argo-rollouts/utils/annotations"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/validate"
	"github.com/argoproj-labs/rollouts-resource-plugin/rollout/internal/pass"
	"github.com/argoproj-labs/rollouts-resource-plugin/rollout/internal/standin"
)

func currentNames(status *v1alpha1.RolloutStatus) []string {
	var names []string
	for _, kind := range pass.RunKinds {
		if current := *kind.Field(status); current != nil {
			names = append(names, current.Name)
		}
	}
	return names
}

// Observe returns those of the runs that the status names which exist.
func (r *Runner) Observe(ctx context.Context, rollout *api.Rollout) (map[string]pass.Run, error) {
	runs := map[string]pass.Run{}
	for _, name := range currentNames(&rollout.Status) {
		run, err := r.runs(rollout.Namespace).find(ctx, rollout, name)
		if err != nil {
			return nil, err
		}
		if run != nil {
			runs[name] = summarise(run)
		}
	}
	return runs, nil
}

func summarise(run *v1alpha1.AnalysisRun) pass.Run {
	step, _ := strconv.ParseInt(run.Labels[v1alpha1.RolloutCanaryStepIndexLabel], 10, 32)
	return pass.Run{Phase: run.Status.Phase, Message: run.Status.Message, Step: int32(step)}
}

// Start creates a run under the reserved name or, if that is not one for this run, only finds a name to reserve.
// The name is valid even with an error, unless it is empty. The Rollout is a stand-in.
func (r *Runner) Start(ctx context.Context, rollout *v1alpha1.Rollout, kind pass.RunKind, reserved string) (string, error) {
	wanted, err := r.build(rollout, kind)
	if err != nil {
		return "", fmt.Errorf("preparing the %s analysis: %w", kind, err)
	}
	return r.runs(rollout.Namespace).reserveOrCreate(ctx, wanted, reserved)
}

func (r *Runner) build(rollout *v1alpha1.Rollout, kind pass.RunKind) (*v1alpha1.AnalysisRun, error) {
	strategy, hash, instance := rollout.Spec.Strategy, rollout.Status.CurrentPodHash, analysisutil.GetInstanceID(rollout)
	revision := rollout.Annotations[annotations.RevisionAnnotation]
	var (
		spec      *v1alpha1.RolloutAnalysis
		suffix    string
		ownLabels labels.Set
	)
	switch kind {
	case pass.StepRun:
		step := ptr.Deref(rollout.Status.CurrentStepIndex, 0)
		spec, suffix, ownLabels = strategy.Canary.Steps[step].Analysis, fmt.Sprint("-", step), analysisutil.StepLabels(step, hash, instance)
	case pass.BackgroundRun:
		spec, ownLabels = &strategy.Canary.Analysis.RolloutAnalysis, analysisutil.BackgroundLabels(hash, instance)
	case pass.PrePromotionRun:
		spec, suffix, ownLabels = strategy.BlueGreen.PrePromotionAnalysis, "-pre", analysisutil.PrePromotionLabels(hash, instance)
	case pass.PostPromotionRun:
		spec, suffix, ownLabels = strategy.BlueGreen.PostPromotionAnalysis, "-post", analysisutil.PostPromotionLabels(hash, instance)
	}

	templates, err := r.resolve(rollout.Namespace, spec.Templates)
	if err != nil {
		return nil, err
	}
	args, err := analysisutil.BuildArgumentsForRolloutAnalysisRun(spec.Args, standin.ReplicaSet(rollout.Status.StableRS), standin.ReplicaSet(hash), rollout)
	if err != nil {
		return nil, err
	}
	asked := ptr.Deref(spec.AnalysisRunMetadata, v1alpha1.AnalysisRunMetadata{})
	run, err := analysisutil.NewAnalysisRunFromTemplates(templates.AnalysisTemplates, templates.ClusterAnalysisTemplates, args, spec.DryRun, spec.MeasurementRetention,
		labels.Merge(labels.Merge(asked.Labels, rollout.Spec.Selector.MatchLabels), ownLabels),
		labels.Merge(asked.Annotations, labels.Set{annotations.RevisionAnnotation: revision}),
		fmt.Sprintf("%s-%s-%s%s", rollout.Name, hash, revision, suffix), "", rollout.Namespace)
	if err != nil {
		return nil, err
	}
	run.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(rollout, standin.RolloutKind)}
	return run, nil
}

// resolve collects templates and those nested in them. Each is taken once, so a cycle ends.
func (r *Runner) resolve(namespace string, refs []v1alpha1.AnalysisTemplateRef) (validation.AnalysisTemplatesWithType, error) {
	type identity struct {
		name    string
		cluster bool
	}
	var found validation.AnalysisTemplatesWithType
	seen := map[identity]bool{}
	for len(refs) > 0 {
		id, rest := identity{refs[0].TemplateName, refs[0].IsClusterScope()}, refs[1:]
		var nested []v1alpha1.AnalysisTemplateRef
		switch {
		case seen[id]:
		case id.cluster:
			template, err := r.ClusterTemplates.Get(id.name)
			if err != nil {
				return found, fmt.Errorf("ClusterAnalysisTemplate %q was not found: create it or correct the templateName", id.name)
			}
			found.ClusterAnalysisTemplates, nested = append(found.ClusterAnalysisTemplates, template), template.Spec.Templates
		default:
			template, err := r.Templates.AnalysisTemplates(namespace).Get(id.name)
			if err != nil {
				return found, fmt.Errorf("AnalysisTemplate %q was not found: create it or correct the templateName", id.name)
			}
			found.AnalysisTemplates, nested = append(found.AnalysisTemplates, template), template.Spec.Templates
		}
		seen[id], refs = true, slices.Concat(nested, rest)
	}
	return found, nil
}

// Check says why one of the strategy's analyses could not start. The Rollout is a stand-in.
func (r *Runner) Check(rollout *v1alpha1.Rollout) error {
	for _, analysis := range validate.Analyses(rollout.Spec.Strategy) {
		if len(analysis.Templates) == 0 {
			continue
		}
		templates, err := r.resolve(rollout.Namespace, analysis.Templates)
		if err != nil {
			return fmt.Errorf("%s: %w", validation.GetAnalysisTemplateWithTypeFieldPath(analysis.Type, analysis.Step), err)
		}
		templates.TemplateType, templates.CanaryStepIndex, templates.Args = analysis.Type, analysis.Step, analysis.Args
		if errs := validation.ValidateAnalysisTemplatesWithType(rollout, templates); len(errs) > 0 {
			return errs[0]
		}
	}
	return nil
}
