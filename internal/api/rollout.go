// Package api holds the fields that resource plugins add to a Rollout, and the marks they leave on objects.
package api

import (
	"encoding/json"
	"errors"
	"fmt"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
)

// Rollout is upstream's Rollout with the fields that its type would drop.
type Rollout struct {
	*v1alpha1.Rollout
	// Plugin is spec.resourcePlugin. It is nil on an ordinary Rollout, and when an old CRD hides it.
	Plugin *PluginSpec
	// PluginStatus is our part of the status.
	PluginStatus PluginStatus

	workloadRefNamespace string
}

// PluginSpec is spec.resourcePlugin.
type PluginSpec struct {
	Name        string         `json:"name"`
	WorkloadRef *WorkloadRef   `json:"workloadRef,omitempty"`
	Config      map[string]any `json:"config,omitempty"`
}

// WorkloadRef is spec.resourcePlugin.workloadRef.
type WorkloadRef struct {
	APIVersion string `json:"apiVersion,omitempty"`
	Kind       string `json:"kind,omitempty"`
	Name       string `json:"name,omitempty"`
	// Namespace may only repeat the Rollout's. It exists so that another is refused rather than pruned.
	Namespace string `json:"namespace,omitempty"`
}

// IsPluginRollout reports whether the object is ours to reconcile.
func IsPluginRollout(object *unstructured.Unstructured) bool {
	_, hasBlock, _ := unstructured.NestedFieldNoCopy(object.Object, "spec", "resourcePlugin")
	_, hasClaim, _ := unstructured.NestedFieldNoCopy(object.Object, "metadata", "annotations", ClaimAnnotation)
	return hasBlock || hasClaim
}

// addedFields is the shape of what we add to upstream's type.
type addedFields struct {
	Spec struct {
		ResourcePlugin *PluginSpec `json:"resourcePlugin"`
		WorkloadRef    WorkloadRef `json:"workloadRef"`
	} `json:"spec"`
	Status struct {
		ResourcePlugin Progress      `json:"resourcePlugin"`
		Canary         strategyMoves `json:"canary"`
		BlueGreen      strategyMoves `json:"blueGreen"`
	} `json:"status"`
}

type strategyMoves struct {
	Moves []resourceplugin.ResourceStatus `json:"resourcePluginStatus"`
}

// FromUnstructured decodes a Rollout. The result shares nothing with the object.
func FromUnstructured(object *unstructured.Unstructured) (*Rollout, error) {
	rollout := &Rollout{Rollout: &v1alpha1.Rollout{}}
	var added addedFields
	if err := errors.Join(
		runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, rollout.Rollout),
		runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &added),
	); err != nil {
		return nil, fmt.Errorf("reading Rollout %q: %w", object.GetName(), err)
	}
	rollout.ManagedFields = nil
	rollout.workloadRefNamespace = added.Spec.WorkloadRef.Namespace
	rollout.Plugin = added.Spec.ResourcePlugin
	rollout.PluginStatus = PluginStatus{Progress: added.Status.ResourcePlugin, Moves: added.Status.Canary.Moves}
	if rollout.Spec.Strategy.BlueGreen != nil {
		rollout.PluginStatus.Moves = added.Status.BlueGreen.Moves
	}
	rollout.PluginStatus = rollout.PluginStatus.DeepCopy()
	if rollout.Plugin != nil {
		rollout.Plugin.Config = runtime.DeepCopyJSON(rollout.Plugin.Config)
	}
	return rollout, nil
}

// Claim is the plugin and workload that a Rollout has taken on, kept so that they can be let go after the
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
