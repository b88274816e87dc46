package api

import (
	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	pluginapi "github.com/argoproj-labs/rollouts-resource-plugin/pkg/apis/resourceplugin/v1alpha1"
)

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

// StatusObject is the Rollout's whole status as the API server stores it.
func (r *Rollout) StatusObject() (map[string]any, error) {
	object, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&struct {
		v1alpha1.RolloutStatus `json:",inline"`
		ResourcePlugin         pluginapi.Progress `json:"resourcePlugin"`
	}{r.Status, r.PluginStatus.Progress})
	if err != nil || len(r.PluginStatus.Moves) == 0 {
		return object, err
	}
	moves, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&pluginapi.StrategyStatus{ResourcePluginStatus: r.PluginStatus.Moves})
	if err != nil {
		return nil, err
	}
	strategy := "canary"
	if r.Spec.Strategy.BlueGreen != nil {
		strategy = "blueGreen"
	}
	return object, unstructured.SetNestedField(object, moves["resourcePluginStatus"], strategy, "resourcePluginStatus")
}

// DeepCopy returns a copy whose metadata, spec and status can be changed freely. The plugin block is shared.
func (r *Rollout) DeepCopy() *Rollout {
	clone := *r
	clone.Rollout, clone.PluginStatus = r.Rollout.DeepCopy(), r.PluginStatus.DeepCopy()
	return &clone
}
