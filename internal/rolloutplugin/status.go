package rolloutplugin

import (
	"strings"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	rolloututil "github.com/argoproj/argo-rollouts/utils/rollout"
)

type phase string

const (
	phaseProgressing phase = "Progressing"
	phasePaused      phase = "Paused"
	phaseSuccessful  phase = "Successful"
	phaseFailed      phase = "Failed"
)

type status struct {
	ObservedGeneration int64  `json:"observedGeneration"`
	Phase              phase  `json:"phase"`
	Message            string `json:"message,omitempty"`
	CurrentStepIndex   *int32 `json:"currentStepIndex,omitempty"`
	Replicas           int32  `json:"replicas"`
	UpdatedReplicas    int32  `json:"updatedReplicas"`
	ReadyReplicas      int32  `json:"readyReplicas"`
	AvailableReplicas  int32  `json:"availableReplicas"`
	StableRevision     string `json:"stableRevision,omitempty"`
	UpdatedRevision    string `json:"updatedRevision,omitempty"`
}

// mirror says what a Rollout's status says, in a RolloutPlugin's words.
func mirror(rollout *v1alpha1.Rollout) status {
	mirrored := status{
		Phase:             phaseProgressing,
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
	var rolloutPhase v1alpha1.RolloutPhase
	rolloutPhase, mirrored.Message = rolloututil.GetRolloutPhase(rollout)
	mirrored.Message = Reword(mirrored.Message)
	switch rolloutPhase {
	case v1alpha1.RolloutPhaseHealthy:
		mirrored.Phase = phaseSuccessful
	case v1alpha1.RolloutPhasePaused:
		mirrored.Phase = phasePaused
	case v1alpha1.RolloutPhaseDegraded:
		mirrored.Phase = phaseFailed
	}
	return mirrored
}

var fieldNames = strings.NewReplacer("spec.resourcePlugin.workloadRef", "spec.workloadRef", "spec.resourcePlugin", "spec.plugin")

// Reword makes a message about the Rollout name the fields of the RolloutPlugin, which is what the user can edit.
func Reword(message string) string { return fieldNames.Replace(message) }
