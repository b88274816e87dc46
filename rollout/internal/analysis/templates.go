package analysis

import (
	"fmt"
	"slices"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/validation"
)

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
	type use struct {
		spec *v1alpha1.RolloutAnalysis
		kind validation.AnalysisTemplateType
		step int
	}
	var uses []use
	if blueGreen := rollout.Spec.Strategy.BlueGreen; blueGreen != nil {
		uses = []use{{spec: blueGreen.PrePromotionAnalysis, kind: validation.PrePromotionAnalysis}, {spec: blueGreen.PostPromotionAnalysis, kind: validation.PostPromotionAnalysis}}
	}
	if canary := rollout.Spec.Strategy.Canary; canary != nil {
		for i, step := range canary.Steps {
			uses = append(uses, use{step.Analysis, validation.InlineAnalysis, i})
		}
		if canary.Analysis != nil {
			uses = append(uses, use{spec: &canary.Analysis.RolloutAnalysis, kind: validation.BackgroundAnalysis})
		}
	}
	for _, use := range uses {
		if use.spec == nil || len(use.spec.Templates) == 0 {
			continue
		}
		templates, err := r.resolve(rollout.Namespace, use.spec.Templates)
		if err != nil {
			return fmt.Errorf("%s: %w", validation.GetAnalysisTemplateWithTypeFieldPath(use.kind, use.step), err)
		}
		templates.TemplateType, templates.CanaryStepIndex, templates.Args = use.kind, use.step, use.spec.Args
		if errs := validation.ValidateAnalysisTemplatesWithType(rollout, templates); len(errs) > 0 {
			return errs[0]
		}
	}
	return nil
}
