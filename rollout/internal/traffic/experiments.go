package traffic

// A router plugin may take an Experiment's backends from the status as well as from its arguments. That of Gateway API
// removes the ones in status.canary.weights once status.canary.currentExperiment is empty, and in the same call
// resets the weights to 100 and 0.

import (
	"slices"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
)

// setWeight sets the weights of a router that was built with the Rollout shown, which must be a copy.
func setWeight(router router, shown *v1alpha1.Rollout, canary int32, additional []v1alpha1.WeightDestination) error {
	status := &shown.Status.Canary
	defer func(stored v1alpha1.CanaryStatus) { *status = stored }(*status)
	// The Experiment stays in the status for longer than it has traffic, as when it is inconclusive.
	if len(additional) == 0 {
		status.CurrentExperiment = ""
	}
	if dropsBackends := status.Weights != nil && len(status.Weights.Additional) > 0 && !slices.Equal(status.Weights.Additional, additional); dropsBackends {
		if err := router.SetWeight(canary, additional...); err != nil {
			return err
		}
		status.Weights = status.Weights.DeepCopy()
		status.Weights.Additional = additional
	}
	return router.SetWeight(canary, additional...)
}
