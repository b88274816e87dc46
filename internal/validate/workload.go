package validate

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
)

// Workload checks the strategy against what the plugin reports of the workload.
func Workload(rollout *api.Rollout, state resourceplugin.WorkloadState) error {
	if block := rollout.Plugin; block != nil && block.Application != nil && (!state.ObeysPermit || !state.UnitsArePods) {
		return fmt.Errorf("spec.resourcePlugin.application needs a plugin that moves pods and lets the controller choose them, and %q does not: upgrade the plugin or remove the block", block.Name)
	}
	main, trial := rollout.Services()
	for _, name := range slices.Concat(main, trial) {
		if slices.Contains(state.ProtectedServices, name) {
			return fmt.Errorf("the strategy names Service %q, which governs the workload and must keep selecting every pod: create a separate Service for it to switch", name)
		}
	}
	if err := podMetadata(rollout.Spec.Strategy, state); err != nil {
		return err
	}
	for i, step := range api.Canary(rollout.Spec.Strategy).Steps {
		if reason := unfitForExperiment(state); step.Experiment != nil && reason != "" {
			return fmt.Errorf(`"spec.strategy.canary.steps[%d].experiment" runs its pods in ReplicaSets, but %s: use a setWeight step and an analysis instead`, i, reason)
		}
	}
	return nil
}

func unfitForExperiment(state resourceplugin.WorkloadState) string {
	for _, group := range state.Groups {
		if group.Template == nil {
			if group.Revision == state.Revision {
				return "the workload has no pod template"
			}
			continue
		}
		spec := &group.Template.Spec
		for _, container := range slices.Concat(spec.InitContainers, spec.Containers) {
			var used []string
			for _, mount := range container.VolumeMounts {
				used = append(used, mount.Name)
			}
			for _, device := range container.VolumeDevices {
				used = append(used, device.Name)
			}
			for _, name := range used {
				if !slices.ContainsFunc(spec.Volumes, func(v corev1.Volume) bool { return v.Name == name && v.PersistentVolumeClaim == nil }) {
					return fmt.Sprintf("the template mounts the volume claim %q", name)
				}
			}
		}
	}
	return ""
}

// podMetadata refuses a label whose change would take a pod away from its workload or its revision.
func podMetadata(strategy v1alpha1.RolloutStrategy, state resourceplugin.WorkloadState) error {
	canary, blueGreen := api.Canary(strategy), api.BlueGreen(strategy)
	blocks := map[string]*v1alpha1.PodTemplateMetadata{
		"canaryMetadata": canary.CanaryMetadata, "stableMetadata": canary.StableMetadata,
		"activeMetadata": blueGreen.ActiveMetadata, "previewMetadata": blueGreen.PreviewMetadata,
	}
	for _, name := range slices.Sorted(maps.Keys(blocks)) {
		block := blocks[name]
		if block == nil {
			continue
		}
		if !state.UnitsArePods {
			return fmt.Errorf("%q cannot apply, because the workload has no pods: remove it", name)
		}
		if errs := validation.ValidateLabels(block.Labels, field.NewPath(name, "labels")); len(errs) > 0 {
			return errs[0]
		}
		for _, key := range slices.Sorted(maps.Keys(block.Labels)) {
			if identifiesPods(key, state) {
				return fmt.Errorf("%s sets the label %q, which identifies the workload's pods: choose another label", name, key)
			}
		}
	}
	return nil
}

func identifiesPods(key string, state resourceplugin.WorkloadState) bool {
	if key == v1alpha1.DefaultRolloutUniqueLabelKey || key == api.OwnerLabel || strings.Contains(key, "kubernetes.io/pod-") {
		return true
	}
	if selector := state.Selector; selector != nil {
		if _, found := selector.MatchLabels[key]; found || slices.ContainsFunc(selector.MatchExpressions, func(e metav1.LabelSelectorRequirement) bool { return e.Key == key }) {
			return true
		}
	}
	return slices.ContainsFunc(state.Groups, func(group resourceplugin.Group) bool { _, found := group.Labels[key]; return found })
}
