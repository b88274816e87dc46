// These rules decide where the partition belongs. strategy.go explains what the partition does.
//
// A ready pod on the wrong revision that is at or above the partition is "exposed": the StatefulSet controller
// will delete it, without asking any disruption budget. So the partition is lowered past one such pod at a time,
// and only when take allows it. Past pods that are already new, missing or broken it is lowered freely, so that
// they come back on the new revision. It is raised whenever it exposes more than the goal allows, as after an
// abort, a pause or a change of replicas.

package statefulset

import (
	"slices"
	"time"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/workload"
)

// firstUpdatedIndex is the start of the unbroken run of pods, at the top of the set, that closing the partition
// would downgrade.
func (p planner) firstUpdatedIndex() int {
	first := len(p.pods)
	for index, pod := range slices.Backward(p.pods) {
		if pod != nil && !p.wouldBeDowngraded(pod, p.goal.StableRevision) {
			break
		} else if pod != nil {
			first = index
		}
	}
	return first
}

// lowestSafe is the lowest partition within the goal that exposes no ready pod.
func (p planner) lowestSafe() strategy {
	partition := max(p.firstNew, p.highestReadyToReplace(p.firstNew, len(p.pods))+1)
	// Once the new revision is the current one, every pod comes back on it with the partition closed.
	finished := partition == 0 && p.current == p.goal.NewRevision
	if partition >= len(p.pods) || finished {
		return closed
	}
	return strategy{Partition: partition}
}

// lowestAllowed is how far the partition may be lowered now: to lowestSafe, but not past a pod that stays stable.
func (p planner) lowestAllowed() strategy {
	lowest := p.lowestSafe()
	for index := min(p.strategy.Partition, len(p.pods)) - 1; index >= lowest.Partition; index-- {
		if stays, _ := p.staysStable(index); stays && index+1 == len(p.pods) {
			return closed
		} else if stays {
			return strategy{Partition: index + 1}
		}
	}
	return lowest
}

// staysStable reports whether a stable pod that is down should come back on the stable revision, although the
// goal wants it new. Otherwise a broken new revision would take over every pod that is drained or briefly unready.
// If only time will change the answer, it also returns how long that takes.
func (p planner) staysStable(index int) (bool, time.Duration) {
	pod, gone := p.pods[index], p.running(index) == nil
	mayHaveRunNewer := (pod == nil && p.oneWay) || (pod != nil && pod.Revision != p.goal.StableRevision)
	if mayHaveRunNewer {
		return false, 0
	}
	// If this pod broke before the unready new pod was made, the new revision may be its cure.
	newRevisionLooksBroken := p.count(func(other *workload.Pod) bool {
		return other.Revision == p.goal.NewRevision && (!other.Ready || other.Unsteady != nil) && (gone || !pod.Since.Before(other.CreationTimestamp.Time))
	}) > 0
	if newRevisionLooksBroken {
		return true, 0
	}
	if gone || p.firstUnavailable(0, len(p.pods), pod) == "" {
		return false, 0
	}
	// Another pod is down too, and this one may only be reacting to that.
	remaining := p.untilBroken(pod)
	return remaining > 0, remaining
}

// raisePartition is the rule for a partition that is lower than lowestSafe.
func (p planner) raisePartition() *move {
	lowest, partition := p.lowestSafe(), p.strategy.Partition
	// Pods that were scaled away may have left newer data in their volumes.
	coversScaledAwayPods := p.oneWay && partition >= len(p.pods)
	if partition >= lowest.Partition || coversScaledAwayPods || p.exposesOnPurpose() {
		return nil
	}
	// In a one-way update a pod that is gone must come back first, or it would be downgraded.
	for index := partition; p.oneWay && index < min(lowest.Partition, len(p.pods)); index++ {
		if p.running(index) == nil {
			return nil
		}
	}
	return &move{action: setStrategy, strategy: lowest, message: "closing the partition"}
}

// exposesOnPurpose reports whether the highest exposed pod is meant to be replaced by the StatefulSet controller.
// That is so if we have just lowered the partition to it, or if it runs an earlier template and must not be
// downgraded. A pod under a disruption budget is never left exposed.
func (p planner) exposesOnPurpose() bool {
	partition, top := p.strategy.Partition, p.highestReadyToReplace(p.firstNew, len(p.pods))
	withinGoal := partition >= p.firstNew && !p.goal.Paused
	if !withinGoal || top < partition || p.budgets.Covering(p.pods[top]) != nil {
		return false
	}
	return top == partition || (p.oneWay && p.wouldBeDowngraded(p.pods[top], p.goal.StableRevision))
}
