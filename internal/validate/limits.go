package validate

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
)

const (
	maxSteps = 1000
	// The config and the strategy are stored three times: in the spec, in kubectl's annotation and, as the last valid
	// ones, in the status. With these limits all of that fits well within the 1.5 MiB that etcd takes.
	maxConfigBytes   = 128 << 10
	maxStrategyBytes = 128 << 10
	// The application block is stored as often.
	maxApplicationBytes = 32 << 10
)

// limits comes before the other checks, so that none of them works on input of any size.
func limits(rollout *api.Rollout) error {
	if canary := api.Canary(rollout.Spec.Strategy); len(canary.Steps) > maxSteps {
		return fmt.Errorf(`"spec.strategy.canary.steps" has %d steps, and the limit is %d: use fewer`, len(canary.Steps), maxSteps)
	}
	if err := fitsIn(maxConfigBytes, "spec.resourcePlugin.config", rollout.Plugin.Config); err != nil {
		return err
	}
	if err := fitsIn(maxApplicationBytes, "spec.resourcePlugin.application", rollout.Plugin.Application); err != nil {
		return err
	}
	if err := fitsIn(maxStrategyBytes, "spec.strategy", rollout.Spec.Strategy); err != nil {
		return err
	}
	counts := podCounts(rollout.Spec)
	for _, path := range slices.Sorted(maps.Keys(counts)) {
		if count := counts[path]; count != nil && *count > api.MaxReplicas {
			return fmt.Errorf("%q is %d, and the limit is %d: ask for fewer", path, *count, api.MaxReplicas)
		}
	}
	return nil
}

func fitsIn(limit int, path string, value any) error {
	encoded, err := json.Marshal(value)
	if len(encoded) > limit {
		return fmt.Errorf("%q is %d bytes of JSON, and the limit is %d KiB: shorten it", path, len(encoded), limit>>10)
	}
	return err
}

// podCounts returns every field that asks for a number of pods, by its path.
func podCounts(spec v1alpha1.RolloutSpec) map[string]*int32 {
	canary := api.Canary(spec.Strategy)
	counts := map[string]*int32{
		"spec.replicas": spec.Replicas,
		"spec.strategy.blueGreen.previewReplicaCount": api.BlueGreen(spec.Strategy).PreviewReplicaCount,
		"spec.strategy.canary.minPodsPerReplicaSet":   canary.MinPodsPerReplicaSet,
	}
	for i, step := range canary.Steps {
		if step.SetCanaryScale != nil {
			counts[stepPath(i)+".setCanaryScale.replicas"] = step.SetCanaryScale.Replicas
		}
		if step.Experiment != nil {
			for j, template := range step.Experiment.Templates {
				counts[fmt.Sprintf("%s.experiment.templates[%d].replicas", stepPath(i), j)] = template.Replicas
			}
		}
	}
	return counts
}

func stepPath(index int) string { return fmt.Sprintf("spec.strategy.canary.steps[%d]", index) }
