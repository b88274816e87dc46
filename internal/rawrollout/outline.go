package rawrollout

import "github.com/argoproj-labs/rollouts-resource-plugin/internal/api"

// Outline has the few fields by which a Rollout is indexed and queued. They are read far more often than a pass is made.
type Outline struct {
	Spec struct {
		ResourcePlugin *struct {
			Name         string      `json:"name"`
			WorkloadRef  Reference   `json:"workloadRef"`
			WorkloadRefs []Reference `json:"workloadRefs"`
		} `json:"resourcePlugin"`
		WorkloadRef Reference `json:"workloadRef"`
	}
	Status struct {
		Abort             bool   `json:"abort"`
		AbortedAt         string `json:"abortedAt"`
		UpdatedReplicas   int64  `json:"updatedReplicas"`
		AvailableReplicas int64  `json:"availableReplicas"`
		Canary            struct {
			Weights struct {
				Canary struct {
					Weight int64 `json:"weight"`
				} `json:"canary"`
			} `json:"weights"`
		} `json:"canary"`
		ResourcePlugin struct {
			DesiredReplicas int64 `json:"desiredReplicas"`
		} `json:"resourcePlugin"`
	}
}

// Reference is the name in a workloadRef.
type Reference struct {
	Name string `json:"name"`
}

// Outline leaves a malformed field empty. The Rollout's pass reports it.
func (r *Rollout) Outline() Outline {
	r.outlined.Do(func() { _ = r.decodeInto(&r.outline.Spec, &r.outline.Status) })
	return r.outline
}

// IsPluginRollout is api.IsPluginRollout for this form.
func (r *Rollout) IsPluginRollout() bool {
	_, hasClaim := r.Annotations[api.ClaimAnnotation]
	return hasClaim || r.Outline().Spec.ResourcePlugin != nil
}

// PluginName is empty if the Rollout has lost its block.
func (r *Rollout) PluginName() string {
	if block := r.Outline().Spec.ResourcePlugin; block != nil {
		return block.Name
	}
	return ""
}
