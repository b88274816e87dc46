package rollout

import (
	"time"

	"k8s.io/client-go/tools/cache"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/rawrollout"
)

// A pass reads every unit, and replacing one pod makes about ten changes that each ask for a pass. The cost of an
// update would so grow with the square of its size. The changes of a large workload are therefore gathered for a moment.
const (
	largestUngathered = 50
	gatheringPerUnit  = 50 * time.Microsecond
	longestGathering  = 250 * time.Millisecond
)

// workloadChanged asks for a pass because something that the Rollout's plugin watches has changed.
func (c *Controller) workloadChanged(key cache.ObjectName) {
	if rollout := c.cached(key); rollout != nil {
		c.wakeAfter(key, gatheringTime(rollout))
	}
}

// gatheringTime is how long a change waits for others to join it. A rollback waits for none.
func gatheringTime(rollout *rawrollout.Rollout) time.Duration {
	units := rollout.Outline().Status.ResourcePlugin.DesiredReplicas
	if units <= largestUngathered || isRollingBack(rollout) {
		return 0
	}
	return min(time.Duration(units)*gatheringPerUnit, longestGathering)
}
