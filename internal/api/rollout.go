// Package api joins upstream's Rollout with the fields of pkg/apis, and names the marks that we leave on objects.
package api

import (
	"errors"
	"fmt"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/ptr"

	pluginapi "github.com/argoproj-labs/rollouts-resource-plugin/pkg/apis/resourceplugin/v1alpha1"
)

// Rollout is upstream's Rollout with the fields that its type would drop.
type Rollout struct {
	*v1alpha1.Rollout
	// Plugin is spec.resourcePlugin. It is nil on an ordinary Rollout, and when an old CRD hides it.
	Plugin *pluginapi.PluginSpec
	// PluginStatus is our part of the status.
	PluginStatus PluginStatus

	workloadRefNamespace string
}

// IsPluginRollout reports whether the object is ours to reconcile.
func IsPluginRollout(object *unstructured.Unstructured) bool {
	_, hasBlock, _ := unstructured.NestedFieldNoCopy(object.Object, "spec", "resourcePlugin")
	_, hasClaim, _ := unstructured.NestedFieldNoCopy(object.Object, "metadata", "annotations", ClaimAnnotation)
	return hasBlock || hasClaim
}

// FromUnstructured decodes a Rollout. The result shares nothing with the object.
func FromUnstructured(object *unstructured.Unstructured) (*Rollout, error) {
	var typed v1alpha1.Rollout
	var added pluginapi.RolloutFields
	if err := errors.Join(
		runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &typed),
		runtime.DefaultUnstructuredConverter.FromUnstructured(map[string]any{"spec": object.Object["spec"], "status": object.Object["status"]}, &added),
	); err != nil {
		return nil, fmt.Errorf("reading Rollout %q: %w", object.GetName(), err)
	}
	// The converter copies everything but the free-form objects.
	return Join(&typed, *added.DeepCopy()), nil
}

// Join makes one Rollout of the two that the same object has been decoded into, and takes them over.
func Join(typed *v1alpha1.Rollout, added pluginapi.RolloutFields) *Rollout {
	typed.ManagedFields = nil
	status := PluginStatus{Progress: added.Status.ResourcePlugin, Moves: added.Status.Canary.ResourcePluginStatus}
	if typed.Spec.Strategy.BlueGreen != nil {
		status.Moves = added.Status.BlueGreen.ResourcePluginStatus
	}
	return &Rollout{Rollout: typed, Plugin: added.Spec.ResourcePlugin, PluginStatus: status, workloadRefNamespace: added.Spec.WorkloadRef.Namespace}
}

// PluginMissingReason is the reason of the InvalidSpec condition on a Rollout that has lost spec.resourcePlugin.
// The Rollout CRD lets the block be added only to a Rollout that has it.
const PluginMissingReason = "ResourcePluginMissing"

// PluginStatus is everything we add to a Rollout's status.
type PluginStatus struct {
	// Progress is status.resourcePlugin.
	pluginapi.Progress
	// Moves is status.canary.resourcePluginStatus, or the same field under status.blueGreen.
	Moves []pluginapi.ResourceStatus
}

// DeepCopy returns a copy that shares nothing with the original.
func (s PluginStatus) DeepCopy() PluginStatus {
	strategy := pluginapi.StrategyStatus{ResourcePluginStatus: s.Moves}
	return PluginStatus{Progress: *s.Progress.DeepCopy(), Moves: strategy.DeepCopy().ResourcePluginStatus}
}

// StatusJSON is the Rollout's whole status as the API server stores it.
func (r *Rollout) StatusJSON() []byte {
	status := storedStatus{RolloutStatus: r.Status, ResourcePlugin: r.PluginStatus.Progress}
	status.Canary.CanaryStatus, status.BlueGreen.BlueGreenStatus = r.Status.Canary, r.Status.BlueGreen
	if r.Spec.Strategy.BlueGreen != nil {
		status.BlueGreen.ResourcePluginStatus = r.PluginStatus.Moves
	} else {
		status.Canary.ResourcePluginStatus = r.PluginStatus.Moves
	}
	return MustMarshal(status)
}

// storedStatus is upstream's status with ours. Its Canary and BlueGreen take the place of upstream's in JSON.
type storedStatus struct {
	v1alpha1.RolloutStatus
	ResourcePlugin pluginapi.Progress `json:"resourcePlugin"`
	Canary         struct {
		v1alpha1.CanaryStatus
		pluginapi.StrategyStatus
	} `json:"canary"`
	BlueGreen struct {
		v1alpha1.BlueGreenStatus
		pluginapi.StrategyStatus
	} `json:"blueGreen"`
}

// DeepCopy returns a copy whose metadata, spec and status can be changed freely. The plugin block is shared.
func (r *Rollout) DeepCopy() *Rollout {
	clone := *r
	clone.Rollout, clone.PluginStatus = r.Rollout.DeepCopy(), r.PluginStatus.DeepCopy()
	return &clone
}

// ApplicationStatus returns the stored status of the application, or a zero one.
func (r *Rollout) ApplicationStatus() pluginapi.ApplicationStatus {
	return ptr.Deref(r.PluginStatus.Application, pluginapi.ApplicationStatus{})
}
