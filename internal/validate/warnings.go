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
	canary, blueGreen := api.Canary(rollout.Spec.Strategy), api.BlueGreen(rollout.Spec.Strategy)
	set := map[string]bool{
		"spec.selector":               rollout.Spec.Selector != nil && !ref.FromTemplate,
		"maxSurge":                    canary.MaxSurge != nil,
		"dynamicStableScale":          canary.DynamicStableScale,
		"scaleDownDelaySeconds":       canary.ScaleDownDelaySeconds != nil,
		"scaleDownDelayRevisionLimit": canary.ScaleDownDelayRevisionLimit != nil || blueGreen.ScaleDownDelayRevisionLimit != nil,
		"abortScaleDownDelaySeconds":  canary.AbortScaleDownDelaySeconds != nil || blueGreen.AbortScaleDownDelaySeconds != nil,
		"minPodsPerReplicaSet":        canary.MinPodsPerReplicaSet != nil && canary.TrafficRouting == nil,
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
