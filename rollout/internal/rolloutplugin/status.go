package rolloutplugin

import (
	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	rolloututil "github.com/argoproj/argo-rollouts/utils/rollout"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/rolloutplugin"
	pluginapi "github.com/argoproj-labs/rollouts-resource-plugin/pkg/apis/resourceplugin/v1alpha1"
)

// mirror says what a Rollout's status says, in a RolloutPlugin's words.
func mirror(rollout *v1alpha1.Rollout) pluginapi.RolloutPluginStatus {
	mirrored := pluginapi.RolloutPluginStatus{
		Phase:             pluginapi.RolloutPluginProgressing,
		CurrentStepIndex:  rollout.Status.CurrentStepIndex,
		Replicas:          rollout.Status.Replicas,
		UpdatedReplicas:   rollout.Status.UpdatedReplicas,
		ReadyReplicas:     rollout.Status.ReadyReplicas,
		AvailableReplicas: rollout.Status.AvailableReplicas,
		StableRevision:    rollout.Status.StableRS,
		UpdatedRevision:   rollout.Status.CurrentPodHash,
	}
	switch {
	case rollout.DeletionTimestamp != nil:
		mirrored.Message = "the Rollout is being deleted, and will be created again"
		return mirrored
	case rollout.Status.Phase == "":
		mirrored.Message = "waiting for the Rollout's first status"
		return mirrored
	}
	phase, message := rolloututil.GetRolloutPhase(rollout)
	mirrored.Message = rolloutplugin.Reword(message)
	switch phase {
	case v1alpha1.RolloutPhaseHealthy:
		mirrored.Phase = pluginapi.RolloutPluginSuccessful
	case v1alpha1.RolloutPhasePaused:
		mirrored.Phase = pluginapi.RolloutPluginPaused
	case v1alpha1.RolloutPhaseDegraded:
		mirrored.Phase = pluginapi.RolloutPluginFailed
	}
	return mirrored
}
