package rollout

import (
	"time"

	"k8s.io/client-go/tools/cache"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/rawrollout"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/watch"
)

// A pass reads every unit, and replacing one pod makes about ten changes that each ask for a pass. The cost of an
// update would so grow with the square of its size. The changes of a large workload are therefore gathered for a moment.
const (
	largestUngathered = 50
	gatheringPerUnit  = 100 * time.Microsecond
	longestGathering  = 250 * time.Millisecond
	// minorGathering is for a workload of any size. A pass for each stage of a pod would only slow that pod down.
	minorGathering = 50 * time.Millisecond
)

// workloadChanged asks for a pass because something that the Rollout's plugin watches has changed.
func (c *Controller) workloadChanged(key cache.ObjectName, urgency watch.Urgency) {
	if rollout := c.cached(key); rollout != nil {
		c.wakeAfter(key, gatheringTime(rollout, urgency))
	}
}

// gatheringTime is how long a change waits for others to join it. A rollback waits for none.
func gatheringTime(rollout *rawrollout.Rollout, urgency watch.Urgency) (delay time.Duration) {
	if isRollingBack(rollout) {
		return 0
	}
	if units := rollout.Outline().Status.ResourcePlugin.DesiredReplicas; units > largestUngathered {
		delay = min(time.Duration(units)*gatheringPerUnit, longestGathering)
	}
	if urgency == watch.Minor {
		return max(delay, minorGathering)
	}
	return delay
}
