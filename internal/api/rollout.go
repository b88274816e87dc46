// Package api joins upstream's Rollout with the fields of pkg/apis, and names the marks that we leave on objects.
package api

import (
	"encoding/json"
	"errors"
	"fmt"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	pluginapi "github.com/argoproj-labs/rollouts-resource-plugin/pkg/apis/resourceplugin/v1alpha1"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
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
	rollout := &Rollout{Rollout: &v1alpha1.Rollout{}}
	var added pluginapi.RolloutFields
	if err := errors.Join(
		runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, rollout.Rollout),
		runtime.DefaultUnstructuredConverter.FromUnstructured(map[string]any{"spec": object.Object["spec"], "status": object.Object["status"]}, &added),
	); err != nil {
		return nil, fmt.Errorf("reading Rollout %q: %w", object.GetName(), err)
	}
	rollout.ManagedFields = nil
	// The converter copies everything but the free-form objects.
	added = *added.DeepCopy()
	rollout.workloadRefNamespace = added.Spec.WorkloadRef.Namespace
	rollout.Plugin = added.Spec.ResourcePlugin
	rollout.PluginStatus = PluginStatus{Progress: added.Status.ResourcePlugin, Moves: added.Status.Canary.ResourcePluginStatus}
	if rollout.Spec.Strategy.BlueGreen != nil {
		rollout.PluginStatus.Moves = added.Status.BlueGreen.ResourcePluginStatus
	}
	return rollout, nil
}

// Claim is the plugin and workload that a Rollout has taken on, kept so that they can be released after the
// spec has changed.
type Claim struct {
	Plugin string `json:"plugin"`
	resourceplugin.WorkloadRef
}

// Claim returns the Rollout's claim, or nil if it has made none.
func (r *Rollout) Claim() *Claim { return ParseClaim(r.Annotations[ClaimAnnotation]) }

// ParseClaim returns nil unless the text is a ClaimAnnotation.
func ParseClaim(text string) *Claim {
	var claim Claim
	if err := json.Unmarshal([]byte(text), &claim); err != nil {
		return nil
	}
	return &claim
}
