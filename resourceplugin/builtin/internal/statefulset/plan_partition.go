// These rules decide where the partition belongs. strategy.go explains what the partition does.
//
// A ready pod on the wrong revision that is at or above the partition is "exposed": the StatefulSet controller
// will delete it, without asking any disruption budget. So the partition is lowered past one such pod at a time,
// and only when take allows it. Past pods that are already new, missing or broken it is lowered freely, so that
// they come back on the new revision. It is raised whenever it exposes more than the goal allows, as after an
// abort, a pause or a change of replicas.

package statefulset

import "github.com/argoproj-labs/rollouts-resource-plugin/internal/workload"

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
		if stays, _ := p.shared.StaysStable(index); stays && index+1 == len(p.pods) {
			return closed
		} else if stays {
			return strategy{Partition: index + 1}
		}
	}
	return lowest
}

// raisePartition is the rule for a partition that is lower than lowestSafe.
func (p planner) raisePartition() *move {
	lowest, partition := p.lowestSafe(), p.strategy.Partition
	// Pods that were scaled away may have left newer data in their volumes.
	coversScaledAwayPods := p.oneWay && partition >= len(p.pods)
	if partition >= lowest.Partition || coversScaledAwayPods || p.exposesOnPurpose() {
		return nil
	}
	if p.oneWay {
		return p.raiseTo(lowest.Partition)
	}
	return &move{action: setStrategy, strategy: lowest, message: "closing the partition"}
}

// exposesOnPurpose reports whether the only exposed pod is the one that we have just lowered the partition to, for
// the StatefulSet controller to replace. A pod under a disruption budget is never left exposed.
func (p planner) exposesOnPurpose() bool {
	partition, top := p.strategy.Partition, p.highestReadyToReplace(p.firstNew, len(p.pods))
	withinGoal := partition >= p.firstNew && !p.goal.Paused
	return withinGoal && top == partition && p.budgets.Covering(p.pods[top]) == nil
}

// leaveOnDelete is the rule for a set that the hold policy switched to OnDelete in a one-way update, or that the first
// release did to replace a broken pod. A pin does that now, so the pin is set first, in case the pod has already been removed.
func (p planner) leaveOnDelete() *move {
	if !p.strategy.OnDelete {
		return nil
	}
	if p.oneWay {
		return p.holdOneWay(false)
	}
	if p.current != p.template && p.pods.Count(func(*workload.Pod) bool { return true }) < len(p.pods) {
		return pinTo(p.template)
	}
	return &move{action: setStrategy, strategy: closed, message: "closing the partition"}
}
