package commands

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/json"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/workload"
	"github.com/argoproj-labs/rollouts-resource-plugin/pkg/cli/internal/live"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin/builtin"
)

// managedWorkload is the workload that a Rollout manages through a built-in plugin, as it was before the release.
type managedWorkload struct {
	target  live.Target
	object  *live.PodOwner
	history *workload.History
	plugin  workload.BuiltIn
	// hasNothingToMove says that a workload whose hold was left on has every pod on the template of object.
	hasNothingToMove bool
}

// isLeftOn is true of a workload that a Rollout has given up without restoring its strategy.
func isLeftOn(object metav1.Object) bool {
	marks := object.GetAnnotations()
	return marks[api.RolloutAnnotation] == "" && marks[api.OriginalStrategyAnnotation] != ""
}

// findManaged returns nil if the workload does not exist or is another Rollout's.
func (r *releaser) findManaged(ctx context.Context, claim api.Claim) (*managedWorkload, error) {
	t, err := r.cluster.Locate(r.rollout.Namespace, claim)
	if err == nil && (!t.BuiltIn || t.Name == "") {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	object, err := r.cluster.Find(ctx, t)
	if object == nil {
		return nil, err
	}
	manager := object.GetAnnotations()[api.RolloutAnnotation]
	// An interrupted release may have taken the annotation off already.
	interrupted := manager == "" && r.rollout.DeletionTimestamp != nil && r.rollout.PluginStatus.WorkloadUID == string(object.GetUID())
	if manager != r.rollout.Name && !interrupted && (!r.gone || !isLeftOn(object)) {
		return nil, nil
	}
	managed := &managedWorkload{target: t, plugin: builtin.Plugins(r.cluster.Kube)[api.CanonicalPluginName(claim.Plugin)].(workload.BuiltIn)}
	managed.object, managed.history, err = r.cluster.Reader(t.Namespace).History(ctx, r.rollout, object)
	return managed, err
}

// mayMovePods reports whether Kubernetes may move the pods to this workload's template with no steps: either
// that is the stable template or the one that they all run, or the user has said so.
func (r *releaser) mayMovePods(object *live.PodOwner) bool {
	allRunIt := r.managed.hasNothingToMove && equality.Semantic.DeepEqual(object.Spec.Template, r.managed.object.Spec.Template)
	return r.force || allRunIt || r.managed.history.Matches(r.rollout.Status.StableRS, &object.Spec.Template)
}

// refuseUnapprovedUpdate fails if the release would let Kubernetes carry out an update that no step has approved.
func (r *releaser) refuseUnapprovedUpdate(ctx context.Context) error {
	if r.mayMovePods(r.managed.object) {
		return nil
	}
	pods, err := r.managed.plugin.WouldMove(ctx, r.rollout.Rollout, r.managed.target.Name)
	if err != nil || pods == "" {
		r.managed.hasNothingToMove = err == nil && isLeftOn(r.managed.object)
		return err
	}
	return fmt.Errorf("nothing was changed: without the hold, Kubernetes would move %s to the template of %s, with no step to approve it. "+
		"Revert the template first, or use --force", pods, r.managed.target)
}

// disownWorkload keeps a workload that the Rollout made from being deleted with it. Orphaning all of the Rollout's
// dependents instead would leave its analyses and experiments running.
func (r *releaser) disownWorkload(ctx context.Context) error {
	if !metav1.IsControlledBy(r.managed.object, r.rollout) {
		return nil
	}
	return live.Edit(ctx, r.cluster.Workloads(r.managed.target), r.managed.target.Name, metav1.UpdateOptions{}, func(object *unstructured.Unstructured) error {
		object.SetOwnerReferences(slices.DeleteFunc(object.GetOwnerReferences(), func(ref metav1.OwnerReference) bool { return ref.UID == r.rollout.UID }))
		// With this mark and no owner it would pass for one restored from a backup, and be owned again.
		unstructured.RemoveNestedField(object.Object, "metadata", "annotations", api.TemplateHashAnnotation)
		return nil
	})
}

// terminate calls the plugin as the controller would, and then removes a hold that the plugin has left on.
func (r *releaser) terminate(ctx context.Context) (resourceplugin.ResourceResult, error) {
	if r.managed == nil {
		return resourceplugin.ResourceResult{Phase: resourceplugin.PhaseSuccessful}, nil
	}
	t := r.managed.target
	// The workload is always named as a reference, since the plugin would delete one made from the template.
	ref := resourceplugin.WorkloadRef{APIVersion: t.Resource.GroupVersion().String(), Kind: t.Kind, Name: t.Name}
	input := resourceplugin.ResourceContext{Workload: ref, LastValidConfig: r.rollout.PluginStatus.LastValidConfig}
	if block := r.rollout.Plugin; block != nil {
		input.Config = block.Config
	}
	result, err := r.managed.plugin.Terminate(r.rollout.Rollout, input)
	if err != nil || result.Phase == resourceplugin.PhaseRunning {
		return result, err
	}
	if result.Phase != resourceplugin.PhaseSuccessful {
		return result, fmt.Errorf("releasing %s: %s", t, result.Message)
	}
	if err := r.dropSavedRevision(ctx); err != nil {
		return result, err
	}
	// A workload that has gone must not keep the finalizer on. reportWorkload tells the user of it.
	return result, workload.IgnoreNotFound(live.Edit(ctx, r.cluster.Workloads(t), t.Name, metav1.UpdateOptions{FieldManager: api.FieldManager}, r.removeHold))
}

// dropSavedRevision keeps a later Rollout from resuming an update that the user has forced through. A user who may
// not delete revisions still gets the release, and that later Rollout then pauses for a promote.
func (r *releaser) dropSavedRevision(ctx context.Context) error {
	if !r.force {
		return nil
	}
	err := r.cluster.Kube.AppsV1().ControllerRevisions(r.rollout.Namespace).DeleteCollection(ctx, metav1.DeleteOptions{}, metav1.ListOptions{LabelSelector: live.OwnedBy(r.rollout)})
	if workload.IsRefusal(err) {
		return nil
	}
	return err
}

// removeHold restores the update strategy, which the plugin does not do while that would move pods.
func (r *releaser) removeHold(object *unstructured.Unstructured) error {
	annotations := object.GetAnnotations()
	original, held := annotations[api.OriginalStrategyAnnotation]
	takenByAnother := annotations[api.RolloutAnnotation] != ""
	current, err := live.Convert[live.PodOwner](object)
	if err != nil || takenByAnother || !r.mayMovePods(current) {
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

// reportWorkload fails unless the workload still exists and is no longer held.
func (r *releaser) reportWorkload(ctx context.Context) error {
	t := r.managed.target
	object, err := r.cluster.Workloads(t).Get(ctx, t.Name, metav1.GetOptions{})
	if err != nil {
		return fmt.Errorf("checking %s after its release: %w", t, err)
	}
	if original, held := object.GetAnnotations()[api.OriginalStrategyAnnotation]; held {
		return fmt.Errorf("%s stays held, because not every pod matches its template any more: once you want that template on every pod, "+
			"run \"release %s --force\" to set spec.updateStrategy to %s", t, t.Name, original)
	}
	r.say("%s %q released", strings.ToLower(t.Kind), t.Name)
	return nil
}
