package pass

import (
	"slices"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"

	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
)

// Route is where traffic should go. Applying it in the order Services, hashes, weight never sends traffic
// to an empty side.
type Route struct {
	// Main is for the stable or active Service, and Trial for the canary or preview Service.
	Main, Trial resourceplugin.Group
	// Weights are the router's shares, or nil without a router.
	Weights *v1alpha1.TrafficWeights
	// AllStable says that every unit is on the stable revision, so a mesh's subsets need not select one.
	AllStable bool
	// Steps are the header and mirror steps that should be in force, in order.
	Steps []int32
	// Serving names the groups that this route sends traffic to.
	Serving []string
}

// InForce reports whether the position says that this route has been applied.
func (r *Route) InForce(position Position) bool {
	traffic, applied := position.Traffic, position.Weights
	if traffic == nil || traffic.Main != r.Main.Name || traffic.Trial != r.Trial.Name || !slices.Equal(traffic.RouteSteps, r.Steps) {
		return false
	}
	if r.Weights == nil || applied == nil {
		return r.Weights == nil && applied == nil
	}
	return r.Weights.Canary == applied.Canary && r.Weights.Stable == applied.Stable && slices.Equal(r.Weights.Additional, applied.Additional)
}

// Verified is false while a router says that the weights are not in force yet.
func Verified(weights *v1alpha1.TrafficWeights) bool {
	return weights == nil || weights.Verified == nil || *weights.Verified
}

// Union returns the names that are in either list, sorted.
func Union(a, b []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b))))
}
