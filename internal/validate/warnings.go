package validate

import (
	"maps"
	"slices"
	"strings"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
)

// Warnings names the fields that are set but have no effect, so that a pasted strategy still runs.
func Warnings(rollout *api.Rollout) []resourceplugin.Warning {
	ref, _ := rollout.Workload()
	set := map[string]bool{"spec.selector": rollout.Spec.Selector != nil && !ref.FromTemplate}
	if canary := rollout.Spec.Strategy.Canary; canary != nil {
		set["maxSurge"] = canary.MaxSurge != nil
		set["dynamicStableScale"] = canary.DynamicStableScale
		set["scaleDownDelaySeconds"] = canary.ScaleDownDelaySeconds != nil
		set["scaleDownDelayRevisionLimit"] = canary.ScaleDownDelayRevisionLimit != nil
		set["abortScaleDownDelaySeconds"] = canary.AbortScaleDownDelaySeconds != nil
		set["minPodsPerReplicaSet"] = canary.MinPodsPerReplicaSet != nil && canary.TrafficRouting == nil
	}
	if blueGreen := rollout.Spec.Strategy.BlueGreen; blueGreen != nil {
		set["scaleDownDelayRevisionLimit"] = blueGreen.ScaleDownDelayRevisionLimit != nil
		set["abortScaleDownDelaySeconds"] = blueGreen.AbortScaleDownDelaySeconds != nil
	}
	maps.DeleteFunc(set, func(_ string, isSet bool) bool { return !isSet })
	if len(set) == 0 {
		return nil
	}
	return []resourceplugin.Warning{{
		Reason:  "FieldIgnored",
		Message: "these fields have no effect when the workload's own pods are replaced: " + strings.Join(slices.Sorted(maps.Keys(set)), ", "),
	}}
}
