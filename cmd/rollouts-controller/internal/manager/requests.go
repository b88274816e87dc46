package manager

import (
	"slices"

	"github.com/argoproj/pkg/kubeclientmetrics"
)

// withoutPassingName keeps the request counter from gaining a series, for good, with every pod and revision that an
// update makes. Upstream does the same for ReplicaSets, with the same value.
func withoutPassingName(request kubeclientmetrics.ResourceInfo) kubeclientmetrics.ResourceInfo {
	if slices.Contains([]string{"pods", "eviction", "controllerrevisions"}, request.Kind) {
		request.Name = "N/A"
	}
	return request
}
