package commands

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	istioutil "github.com/argoproj/argo-rollouts/utils/istio"
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	plugins "github.com/argoproj-labs/rollouts-resource-plugin/internal/workload"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin/builtin"
)

// holding is the built-in workload that a Rollout holds, as it was before the release.
type holding struct {
	snapshot
	plugin resourceplugin.ResourcePlugin
}

// findHolding returns nil if the Rollout holds nothing.
func (r *release) findHolding(ctx context.Context, claim api.Claim) (*holding, error) {
	t, err := r.locate(r.rollout.Namespace, claim)
	if isNoTarget(err) || (err == nil && (!t.builtIn || t.name == "")) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	h := &holding{snapshot: snapshot{rollout: r.rollout, target: t}, plugin: builtin.Plugins(r.kube)[api.CanonicalPluginName(claim.Plugin)]}
	if err := h.readWorkload(ctx, reader{client: r.DynamicClient, namespace: t.namespace}); err != nil || h.workload == nil {
		return nil, err
	}
	holder := h.workload.GetAnnotations()[api.RolloutAnnotation]
	// An interrupted release may have taken the mark off already.
	if holder == r.rollout.Name || (holder == "" && r.rollout.DeletionTimestamp != nil && r.rollout.PluginStatus.WorkloadUID == string(h.workload.GetUID())) {
		return h, nil
	}
	return nil, nil
}

// prepare refuses before anything has changed, then takes the workload out of reach of the Rollout's deletion.
// Orphaning all of its dependents instead would leave analyses running and experiments' pods up.
func (r *release) prepare(ctx context.Context, h *holding) error {
	moved, err := h.wouldMove()
	if err != nil {
		return err
	}
	if moved != "" && !r.force && !h.asksForStable(h.workload) {
		return fmt.Errorf("nothing was changed: without the hold, Kubernetes would move %s to the template of %s, with no step to approve it. "+
			"Revert the template first, or use --force", moved, h.target)
	}
	if !metav1.IsControlledBy(h.workload, r.rollout) {
		return nil
	}
	return edit(ctx, r.workloads(h.target), h.target.name, func(workload *unstructured.Unstructured) error {
		workload.SetOwnerReferences(slices.DeleteFunc(workload.GetOwnerReferences(), func(ref metav1.OwnerReference) bool { return ref.UID == r.rollout.UID }))
		return nil
	})
}

// wouldMove describes the pods that are not on the workload's template, or returns "".
func (h *holding) wouldMove() (string, error) {
	owner, err := convert[podOwner](h.workload)
	if err != nil {
		return "", err
	}
	var total, behind int32
	for _, pod := range h.pods {
		if metav1.IsControlledBy(pod, h.workload) {
			total++
			if found, kept := h.history[plugins.HashOf(pod.Labels[appsv1.ControllerRevisionHashLabelKey])]; !kept || !sameTemplate(found.template, owner.Spec.Template) {
				behind++
			}
		}
	}
	if behind > 0 {
		return fmt.Sprintf("%d of %d pods", behind, total), nil
	}
	if h.target.kind != statefulSetKind {
		return "", nil
	}
	set, err := convert[appsv1.StatefulSet](h.workload)
	if err == nil && total < *set.Spec.Replicas && set.Status.CurrentRevision != set.Status.UpdateRevision {
		return "the missing pods", nil
	}
	return "", err
}

// letGo does what the controller does for a deleted Rollout.
func (r *release) letGo(ctx context.Context, h *holding) error {
	// Named as a reference, since the plugin would delete a workload made from the template.
	input := resourceplugin.ResourceContext{Workload: resourceplugin.WorkloadRef{APIVersion: h.workload.GetAPIVersion(), Kind: h.target.kind, Name: h.target.name}}
	var awaited string
	err := wait.PollUntilContextCancel(ctx, releaseInterval, true, func(context.Context) (bool, error) {
		result, err := h.plugin.Terminate(r.rollout.Rollout, input)
		if err != nil || result.Phase == resourceplugin.PhaseSuccessful {
			return true, err
		}
		if result.Phase != resourceplugin.PhaseRunning {
			return false, fmt.Errorf("letting go of %s: %s", h.target, result.Message)
		}
		if result.Message != awaited {
			awaited = result.Message
			r.say("%s", awaited)
		}
		return false, nil
	})
	if err != nil {
		return err
	}
	return plugins.IgnoreNotFound(edit(ctx, r.workloads(h.target), h.target.name, func(workload *unstructured.Unstructured) error {
		if r.force || h.asksForStable(workload) {
			return liftHold(workload)
		}
		return nil
	}))
}

// asksForStable reports whether the workload's template is the approved one, to which pods may move freely.
func (h *holding) asksForStable(workload *unstructured.Unstructured) bool {
	stable, kept := h.history[h.rollout.Status.StableRS]
	owner, err := convert[podOwner](workload)
	return err == nil && kept && sameTemplate(stable.template, owner.Spec.Template)
}

// liftHold restores the update strategy where the plugin has let go but left the hold on.
func liftHold(workload *unstructured.Unstructured) error {
	marks := workload.GetAnnotations()
	original, held := marks[api.OriginalStrategyAnnotation]
	if !held || marks[api.RolloutAnnotation] != "" {
		return nil
	}
	var strategy map[string]any
	if err := json.Unmarshal([]byte(original), &strategy); err != nil {
		return fmt.Errorf("the annotation %s cannot be read, so set spec.updateStrategy by hand: %w", api.OriginalStrategyAnnotation, err)
	}
	delete(marks, api.OriginalStrategyAnnotation)
	workload.SetAnnotations(marks)
	return unstructured.SetNestedMap(workload.Object, strategy, "spec", "updateStrategy")
}

func (r *release) reportWorkload(ctx context.Context, h *holding) error {
	workload, err := r.findWorkload(ctx, h.target)
	if workload == nil {
		return err
	}
	if original, held := workload.GetAnnotations()[api.OriginalStrategyAnnotation]; held {
		return fmt.Errorf("%s stays held, because not every pod matches its template any more: once you want that template on every pod, set spec.updateStrategy to %s", h.target, original)
	}
	r.say("%s %q released", strings.ToLower(h.target.kind), h.target.name)
	return nil
}

// widenSubsets keeps Istio's subsets from selecting on a label that the pods are about to lose.
func (r *release) widenSubsets(ctx context.Context) error {
	canary := r.rollout.Spec.Strategy.Canary
	if canary == nil || canary.TrafficRouting == nil || canary.TrafficRouting.Istio == nil || canary.TrafficRouting.Istio.DestinationRule == nil {
		return nil
	}
	rules := r.DynamicClient.Resource(istioutil.GetIstioDestinationRuleGVR()).Namespace(r.rollout.Namespace)
	return plugins.IgnoreNotFound(edit(ctx, rules, canary.TrafficRouting.Istio.DestinationRule.Name, func(rule *unstructured.Unstructured) error {
		if rule.GetAnnotations()[v1alpha1.ManagedByRolloutsKey] != r.rollout.Name {
			return nil
		}
		unstructured.RemoveNestedField(rule.Object, "metadata", "annotations", v1alpha1.ManagedByRolloutsKey)
		field, _, _ := unstructured.NestedFieldNoCopy(rule.Object, "spec", "subsets")
		subsets, _ := field.([]any)
		for _, item := range subsets {
			if subset, ok := item.(map[string]any); ok {
				unstructured.RemoveNestedField(subset, "labels", v1alpha1.DefaultRolloutUniqueLabelKey)
			}
		}
		return nil
	}))
}
