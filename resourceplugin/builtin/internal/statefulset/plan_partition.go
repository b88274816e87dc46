package statefulset

import (
	"slices"
	"time"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/workload"
)

// lowestAhead is where the run of pods begins, at the top of the set, that a closed hold would downgrade.
func (p planner) lowestAhead() int {
	lowest := len(p.slots)
	for index, pod := range slices.Backward(p.slots) {
		if pod != nil && !p.isAhead(pod, p.goal.StableRevision) {
			break
		} else if pod != nil {
			lowest = index
		}
	}
	return lowest
}

// widest is the lowest partition that exposes no healthy pod to the StatefulSet controller.
func (p planner) widest() opening {
	size := len(p.slots)
	partition := max(p.boundary, p.highestHealthy(p.boundary, size)+1)
	// Once the new revision is the current one, every pod comes back on it with the hold closed.
	if partition >= size || (partition == 0 && p.current == p.goal.NewRevision) {
		return closed
	}
	return opening{Partition: partition}
}

// openable is how far the partition may be lowered now: to widest, but not past a pod that is spared.
func (p planner) openable() opening {
	widest := p.widest()
	for index := min(p.opening.Partition, len(p.slots)) - 1; index >= widest.Partition; index-- {
		if spared, _ := p.spared(index); spared && index+1 == len(p.slots) {
			return closed
		} else if spared {
			return opening{Partition: index + 1}
		}
	}
	return widest
}

// spared reports whether a stable pod that is down should come back as it was, and for how long if only time
// decides. Otherwise a broken new revision would take over every pod that stumbles.
func (p planner) spared(index int) (bool, time.Duration) {
	pod := p.slots[index]
	if (pod == nil && p.oneWay) || (pod != nil && pod.Revision != p.goal.StableRevision) {
		return false, 0
	}
	gone := p.running(index) == nil
	if p.count(func(other *workload.Pod) bool {
		return other.Revision == p.goal.NewRevision && !other.Ready && (gone || !pod.Since.Before(other.CreationTimestamp.Time))
	}) > 0 {
		return true, 0
	}
	if gone || p.awaited(0, len(p.slots), pod) == "" {
		return false, 0
	}
	remaining := p.untilBroken(pod)
	return remaining > 0, remaining
}

// narrow raises the partition when it exposes more than the goal allows.
func (p planner) narrow() *step {
	widest, partition := p.widest(), p.opening.Partition
	// Pods that were scaled away may have left newer data in their volumes.
	if partition >= widest.Partition || (p.oneWay && partition >= len(p.slots)) {
		return nil
	}
	// The healthy pod that we have just handed to the StatefulSet controller stays handed over. So do the pods
	// of an earlier change if they must not be downgraded.
	if top := p.highestHealthy(p.boundary, len(p.slots)); partition >= p.boundary && top >= partition && !p.goal.Paused {
		if pod := p.slots[top]; p.budgets.Covering(pod) == nil && (top == partition || (p.oneWay && p.isAhead(pod, p.goal.StableRevision))) {
			return nil
		}
	}
	// A pod that is away must come back first.
	for index := partition; p.oneWay && index < min(widest.Partition, len(p.slots)); index++ {
		if p.running(index) == nil {
			return nil
		}
	}
	return &step{verb: reopen, opening: widest, message: "closing the partition"}
}
