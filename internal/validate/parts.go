package validate

// This file refuses the blocks that the CRD and upstream's validation let through, but that upstream's code cannot use.

import (
	"fmt"
	"regexp"
	"slices"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
)

// Routing checks that the routers are told which objects to work on.
func Routing(rollout *v1alpha1.Rollout) error {
	for _, check := range []func(*v1alpha1.Rollout) error{
		validation.ValidateRolloutNginxIngressesConfig, validation.ValidateRolloutAlbIngressesConfig, validation.ValidateRolloutVirtualServicesConfig,
	} {
		if err := check(rollout); err != nil {
			return err
		}
	}
	switch routing, path := api.Routing(rollout), field.NewPath("spec", "strategy", "canary", "trafficRouting"); {
	case routing.Apisix != nil && (routing.Apisix.Route == nil || routing.Apisix.Route.Name == ""):
		return field.Required(path.Child("apisix", "route", "name"), "name the ApisixRoute")
	case routing.Ambassador != nil && (len(routing.Ambassador.Mappings) == 0 || slices.Contains(routing.Ambassador.Mappings, "")):
		return field.Required(path.Child("ambassador", "mappings"), "name at least one Mapping, and leave no name empty")
	case routing.AppMesh != nil && !namesItsMesh(routing.AppMesh):
		return field.Required(path.Child("appMesh"), "name a virtualService, and both nodes of a virtualNodeGroup")
	case routing.Traefik != nil && routing.Traefik.WeightedTraefikServiceName == "":
		return field.Required(path.Child("traefik", "weightedTraefikServiceName"), "name the TraefikService")
	}
	return nil
}

func namesItsMesh(mesh *v1alpha1.AppMeshTrafficRouting) bool {
	isNamed := func(node *v1alpha1.AppMeshVirtualNodeReference) bool { return node != nil && node.Name != "" }
	hasService, nodes := mesh.VirtualService != nil && mesh.VirtualService.Name != "", mesh.VirtualNodeGroup
	return hasService && nodes != nil && isNamed(nodes.StableVirtualNodeRef) && isNamed(nodes.CanaryVirtualNodeRef)
}

// Analysis is one of a strategy's, with the place that upstream's messages name.
type Analysis struct {
	*v1alpha1.RolloutAnalysis
	Type validation.AnalysisTemplateType
	Step int
}

// Analyses lists the analyses that a strategy has, but for those of its experiments.
func Analyses(strategy v1alpha1.RolloutStrategy) []Analysis {
	canary, blueGreen := api.Canary(strategy), api.BlueGreen(strategy)
	analyses := []Analysis{
		{RolloutAnalysis: blueGreen.PrePromotionAnalysis, Type: validation.PrePromotionAnalysis},
		{RolloutAnalysis: blueGreen.PostPromotionAnalysis, Type: validation.PostPromotionAnalysis},
	}
	for i, step := range canary.Steps {
		analyses = append(analyses, Analysis{step.Analysis, validation.InlineAnalysis, i})
	}
	if canary.Analysis != nil {
		analyses = append(analyses, Analysis{RolloutAnalysis: &canary.Analysis.RolloutAnalysis, Type: validation.BackgroundAnalysis})
	}
	return slices.DeleteFunc(analyses, func(analysis Analysis) bool { return analysis.RolloutAnalysis == nil })
}

// runs checks the strategy's experiments and analyses.
func runs(strategy v1alpha1.RolloutStrategy) error {
	for i, step := range api.Canary(strategy).Steps {
		if step.Experiment == nil {
			continue
		}
		if err := experiment(stepPath(i)+".experiment", step.Experiment); err != nil {
			return err
		}
	}
	for _, analysis := range Analyses(strategy) {
		if err := arguments(analysis.Args); err != nil {
			return err
		}
	}
	return nil
}

func experiment(path string, step *v1alpha1.RolloutExperimentStep) error {
	for i, template := range step.Templates {
		lacksMatchLabels := template.Selector != nil && len(template.Selector.MatchLabels) == 0
		if lacksMatchLabels && len(template.Metadata.Labels) > 0 {
			return fmt.Errorf(`"%s.templates[%d].selector" has no matchLabels for the template's labels to join: add some, or remove the selector`, path, i)
		}
	}
	for _, analysis := range step.Analyses {
		if err := arguments(analysis.Args); err != nil {
			return err
		}
	}
	return nil
}

// negativeIndex finds one in a path into the spec or status. Upstream takes dots and brackets alike as separators.
var negativeIndex = regexp.MustCompile(`^[.\[\]]*(spec|status)\b.*[.\[\]]-\d+([.\[\]]|$)`)

func arguments(args []v1alpha1.AnalysisRunArgument) error {
	for _, arg := range args {
		if from := arg.ValueFrom; from != nil && from.FieldRef != nil && negativeIndex.MatchString(from.FieldRef.FieldPath) {
			return fmt.Errorf("the analysis argument %q has a negative index in its fieldPath %.80q: count from 0", arg.Name, from.FieldRef.FieldPath)
		}
	}
	return nil
}
