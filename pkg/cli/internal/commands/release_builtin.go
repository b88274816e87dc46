package commands

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/json"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/lists"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/podconfig"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/workload"
	"github.com/argoproj-labs/rollouts-resource-plugin/pkg/cli/internal/live"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin/builtin"
)

// builtInHold implements heldWorkload by running a built-in plugin. Its objects are as they were before the release.
type builtInHold struct {
	*releaser
	// view is the Rollout as it would be if it had only this workload.
	view     *api.Rollout
	location live.Target
	object   *live.PodOwner
	history  *workload.History
	plugin   workload.BuiltIn
	// hasNothingToMove says that a workload whose hold was left on has every pod on the template of object.
	hasNothingToMove bool
	// restored names the ConfigMaps and Secrets that stable pods read copies of, in place of the user's.
	restored string
}

func (r *releaser) newBuiltInHold(ctx context.Context, view *api.Rollout, t live.Target, object *unstructured.Unstructured) (_ heldWorkload, err error) {
	h := &builtInHold{releaser: r, view: view, location: t, plugin: builtin.Plugins(r.cluster.Kube)[api.CanonicalPluginName(t.Plugin)].(workload.BuiltIn)}
	h.object, h.history, err = r.cluster.Reader(t.Namespace).History(ctx, view, object)
	if err != nil {
		return nil, err
	}
	h.restored = h.restoredObjects(ctx)
	return h, nil
}

// restoredObjects also goes by the derived revisions, because an emergency exit must work with an invalid Rollout, and
// for a user who may not read the objects.
func (h *builtInHold) restoredObjects(ctx context.Context) string {
	copies := podconfig.Copies{}
	for _, derived := range h.history.Derived() {
		maps.Copy(copies, podconfig.CopiesOf(derived))
	}
	input := h.input()
	if input.Config["restore"] != nil {
		if rehearsal, err := h.plugin.Rehearse(ctx, h.view.Rollout, input); err == nil {
			maps.Copy(copies, rehearsal.Copies())
		}
	}
	var names []string
	for _, object := range slices.Sorted(maps.Keys(copies)) {
		names = append(names, object.String())
	}
	return strings.Join(names, ", ")
}

func (h *builtInHold) target() live.Target { return h.location }
func (h *builtInHold) podSelector() string { return h.object.Selector() }

// mayMovePods reports whether Kubernetes may move the pods to this workload's template with no steps: either
// that is the stable template or the one that they all run, or the user has said so.
func (h *builtInHold) mayMovePods(object *live.PodOwner) bool {
	allRunIt := h.hasNothingToMove && equality.Semantic.DeepEqual(object.Spec.Template, h.object.Spec.Template)
	return h.force || allRunIt || h.history.Matches(h.view.Status.StableRS, &object.Spec.Template)
}

func (h *builtInHold) wouldMove(ctx context.Context) (string, error) {
	pods, err := h.plugin.WouldMove(ctx, h.view.Rollout, h.location.Name)
	h.hasNothingToMove = err == nil && pods == "" && isLeftOn(h.object)
	return pods, err
}

func (h *builtInHold) unapproved() string {
	switch {
	case !h.mayMovePods(h.object):
		return "the template of " + h.location.String()
	case h.restored != "":
		return fmt.Sprintf("the present content of %s, in place of the stable copy that %s has", h.restored, h.location)
	}
	return ""
}

// disown is for a workload that the Rollout made. Orphaning all of the Rollout's dependents instead would leave its
// analyses and experiments running.
func (h *builtInHold) disown(ctx context.Context) error {
	if !metav1.IsControlledBy(h.object, h.rollout) {
		return nil
	}
	return live.Edit(ctx, h.cluster.Workloads(h.location), h.location.Name, metav1.UpdateOptions{}, func(object *unstructured.Unstructured) error {
		object.SetOwnerReferences(slices.DeleteFunc(object.GetOwnerReferences(), func(ref metav1.OwnerReference) bool { return ref.UID == h.rollout.UID }))
		// With this mark and no owner it would pass for one restored from a backup, and be owned again.
		unstructured.RemoveNestedField(object.Object, "metadata", "annotations", api.TemplateHashAnnotation)
		return nil
	})
}

func (h *builtInHold) input() resourceplugin.ResourceContext {
	t := h.location
	// The workload is always named as a reference, since the plugin would delete one made from the template.
	ref := resourceplugin.WorkloadRef{APIVersion: t.Resource.GroupVersion().String(), Kind: t.Kind, Name: t.Name}
	input := resourceplugin.ResourceContext{Workload: ref, LastValidConfig: h.rollout.PluginStatus.LastValidConfig}
	if block := h.rollout.Plugin; block != nil {
		input.Config = block.Config
	}
	return input
}

// terminate calls the plugin as the controller would, and then removes a hold that the plugin has left on.
func (h *builtInHold) terminate(ctx context.Context) (resourceplugin.ResourceResult, error) {
	t := h.location
	result, err := h.plugin.Terminate(h.view.Rollout, h.input())
	if err != nil || result.Phase == resourceplugin.PhaseRunning {
		return result, err
	}
	if result.Phase != resourceplugin.PhaseSuccessful {
		return result, fmt.Errorf("releasing %s: %s", t, result.Message)
	}
	for _, warning := range result.Warnings {
		// What becomes of the hold is for removeHold and stillHeld to say.
		if warning.Reason != workload.HoldLeftOn {
			h.warnings = lists.AppendNew(h.warnings, warning.Message)
		}
	}
	if h.restored != "" {
		h.warnings = lists.AppendNew(h.warnings, fmt.Sprintf("new pods of %s read the present content of %s from now on, and no longer the stable copy", t, h.restored))
	}
	return result, h.finish(ctx, t, h.removeHold)
}

// removeHold restores the update strategy, which the plugin does not do while that would move pods.
func (h *builtInHold) removeHold(object *unstructured.Unstructured) error {
	annotations := object.GetAnnotations()
	original, held := annotations[api.OriginalStrategyAnnotation]
	takenByAnother := annotations[api.RolloutAnnotation] != ""
	current, err := live.Convert[live.PodOwner](object)
	if err != nil || takenByAnother || !h.mayMovePods(current) {
		return err
	}
	// A running controller leaves a checkpoint for the next Rollout, but this update ends here.
	delete(annotations, api.CheckpointAnnotation)
	object.SetAnnotations(annotations)
	if !held {
		return nil
	}
	var strategy map[string]any
	if err := json.Unmarshal([]byte(original), &strategy); err != nil {
		return fmt.Errorf("the annotation %s cannot be read, so set spec.updateStrategy by hand: %w", api.OriginalStrategyAnnotation, err)
	}
	delete(annotations, api.OriginalStrategyAnnotation)
	delete(annotations, api.OpenedAnnotation)
	delete(annotations, api.HoldPolicyAnnotation)
	object.SetAnnotations(annotations)
	unstructured.RemoveNestedField(object.Object, "metadata", "labels", api.ManagedLabel)
	return unstructured.SetNestedMap(object.Object, strategy, "spec", "updateStrategy")
}

func (h *builtInHold) stillHeld(object *unstructured.Unstructured) string {
	original, isHeld := object.GetAnnotations()[api.OriginalStrategyAnnotation]
	if !isHeld {
		return ""
	}
	return fmt.Sprintf("run \"release %s --force\" to set spec.updateStrategy to %s", object.GetName(), original)
}
