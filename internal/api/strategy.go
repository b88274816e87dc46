package api

import (
	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	"k8s.io/utils/ptr"
)

// These are for code to which a missing block means the same as one in which nothing is set.

// Canary returns the strategy's canary block, which is empty under blue-green.
func Canary(strategy v1alpha1.RolloutStrategy) v1alpha1.CanaryStrategy {
	return ptr.Deref(strategy.Canary, v1alpha1.CanaryStrategy{})
}

// BlueGreen returns the strategy's blueGreen block, which is empty for a canary.
func BlueGreen(strategy v1alpha1.RolloutStrategy) v1alpha1.BlueGreenStrategy {
	return ptr.Deref(strategy.BlueGreen, v1alpha1.BlueGreenStrategy{})
}

// Routing returns the Rollout's trafficRouting block, which is empty without a router.
func Routing(rollout *v1alpha1.Rollout) v1alpha1.RolloutTrafficRouting {
	return ptr.Deref(Canary(rollout.Spec.Strategy).TrafficRouting, v1alpha1.RolloutTrafficRouting{})
}
