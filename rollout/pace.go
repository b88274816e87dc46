package rollout

import (
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/tools/cache"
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
func gatheringTime(rollout *unstructured.Unstructured) time.Duration {
	units, _, _ := unstructured.NestedInt64(rollout.Object, "status", "resourcePlugin", "desiredReplicas")
	if units <= largestUngathered || isRollingBack(rollout) {
		return 0
	}
	return min(time.Duration(units)*gatheringPerUnit, longestGathering)
}
