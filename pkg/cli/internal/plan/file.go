package plan

// This file plans for a Rollout as a file has it, which the controller has not checked.

import (
	"context"
	"fmt"
	"slices"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts"
	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/forecast"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/lists"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/validate"
	"github.com/argoproj-labs/rollouts-resource-plugin/pkg/cli/internal/live"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin/builtin"
)

// ForFile predicts what would happen once the file's Rollout has been applied, along with the file's other objects.
// Its workloads are read from the cluster.
func ForFile(ctx context.Context, client *live.Client, rollout *api.Rollout, others []*unstructured.Unstructured, options Options) (forecast.Plan, error) {
	if err := validate.Rollout(rollout, builtin.Plugins(nil)); err != nil {
		return forecast.Plan{}, fmt.Errorf("the Rollout is invalid: %w", err)
	}
	rollout = rollout.DeepCopy()
	applied, err := client.Rollout(ctx, rollout.Namespace, rollout.Name)
	switch {
	case apierrors.IsNotFound(err):
		// An empty UID would match the owner label of everything that has none.
		rollout.UID = "not-applied"
	case err != nil:
		return forecast.Plan{}, err
	case live.IsOrdinary(applied):
		return forecast.Plan{}, fmt.Errorf("rollout %q exists and has no resource plugin, which cannot be added to it: choose another name", rollout.Name)
	default:
		rollout.ObjectMeta = applied.ObjectMeta
		// At rest, the file's workloads take the place of those that are claimed at once.
		if isAtRest := applied.Status.StableRS == applied.Status.CurrentPodHash; isAtRest || !sharesAWorkload(rollout, applied) {
			delete(rollout.Annotations, api.ClaimAnnotation)
		}
		if sharesAWorkload(rollout, applied) {
			rollout.Status, rollout.PluginStatus, rollout.Spec.Paused = applied.Status, applied.PluginStatus, rollout.Spec.Paused || applied.Spec.Paused
		}
		if !equality.Semantic.DeepEqual(rollout.Spec.Template, applied.Spec.Template) && rollout.WantedClaim().FromTemplate {
			options.Changed = append(options.Changed, rollout.Name)
		}
	}
	members, err := client.Reader(rollout.Namespace).Members(ctx, rollout)
	if err != nil {
		return forecast.Plan{}, err
	}
	plan, err := predict(ctx, client, rollout, members, options)
	if err != nil {
		return plan, err
	}
	var missing []string
	for _, needed := range referencesOf(rollout) {
		switch err := needed.find(ctx, client, others); {
		case apierrors.IsNotFound(err):
			missing = append(missing, fmt.Sprintf("%s %q is neither in the file nor in the cluster", needed.kind, needed.name))
		case err != nil:
			plan.Warnings = append(plan.Warnings, fmt.Sprintf("%s %q was not checked: %v", needed.kind, needed.name, err))
		}
	}
	plan.Blockers = withGeneral(plan.Blockers, missing...)
	return plan, nil
}

func sharesAWorkload(rollout, applied *api.Rollout) bool {
	refs, _ := rollout.Workloads()
	for _, ref := range refs {
		if applied.Member(ref.Name).UID != "" {
			return true
		}
	}
	return false
}

// reference is an object that the strategy names.
type reference struct {
	resource              schema.GroupVersionResource
	kind, namespace, name string
}

func referencesOf(rollout *api.Rollout) (references []reference) {
	add := func(r reference) { references = lists.AppendNew(references, r) }
	for _, name := range slices.Concat(rollout.Services()) {
		add(reference{corev1.SchemeGroupVersion.WithResource("services"), "Service", rollout.Namespace, name})
	}
	for _, template := range analysisTemplates(rollout.Spec.Strategy) {
		if template.IsClusterScope() {
			add(reference{v1alpha1.ClusterAnalysisTemplateGVR, rollouts.ClusterAnalysisTemplateKind, "", template.TemplateName})
		} else {
			add(reference{v1alpha1.AnalysisTemplateGVR, rollouts.AnalysisTemplateKind, rollout.Namespace, template.TemplateName})
		}
	}
	return references
}

func analysisTemplates(strategy v1alpha1.RolloutStrategy) (templates []v1alpha1.AnalysisTemplateRef) {
	for _, analysis := range validate.Analyses(strategy) {
		templates = append(templates, analysis.Templates...)
	}
	return templates
}

func (r reference) find(ctx context.Context, client *live.Client, inFile []*unstructured.Unstructured) error {
	isIt := func(object *unstructured.Unstructured) bool {
		return object.GetKind() == r.kind && object.GetName() == r.name && slices.Contains([]string{"", r.namespace}, object.GetNamespace())
	}
	if slices.ContainsFunc(inFile, isIt) {
		return nil
	}
	_, err := client.Dynamic.Resource(r.resource).Namespace(r.namespace).Get(ctx, r.name, metav1.GetOptions{})
	return err
}
