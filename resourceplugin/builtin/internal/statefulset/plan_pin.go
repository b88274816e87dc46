package statefulset

import (
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/workload"
)

func (p planner) unmark() *step {
	for index := range p.slots {
		if pod := p.running(index); pod != nil && isMarked(pod, p.name) && (p.misplaced(index) == nil || p.goal.Paused) {
			return &step{verb: unmarkLeaving, pod: pod, message: "keeping pod " + pod.Name}
		}
	}
	return nil
}

// pin makes sure that a pod below the partition comes back on the stable revision.
func (p planner) pin() *step {
	size := len(p.slots)
	if size == 0 || (p.current == p.goal.StableRevision && !p.aboutToAdvance()) {
		return nil
	}
	inUse := p.count(func(pod *workload.Pod) bool { return pod.Revision == p.current }) > 0
	if (inUse && (p.boundary == 0 || p.oneWay)) || (p.boundary == 0 && p.widest().Partition == 0) {
		return nil
	}
	pinned := &step{verb: pinStable, message: "making revision " + p.goal.StableRevision + " the StatefulSet's current one"}
	if p.goal.StableRevision == p.goal.NewRevision {
		return pinned
	}
	if p.count(func(pod *workload.Pod) bool { return pod.Label == p.updateLabel }) < size {
		if p.countedAsUpdated >= size {
			return new(waitFor("the StatefulSet controller to count its pods"))
		}
		return pinned
	}
	if p.goal.Paused || p.boundary == 0 || p.oneWay {
		return nil
	}
	first := p.replaceBroken()
	if first == nil {
		first = p.take(p.boundary-1, step{verb: remove})
	}
	if first.verb == remove {
		first.verb = markLeaving
	}
	return first
}

// aboutToAdvance reports whether the StatefulSet controller may see every pod updated and ready, and so make
// the new revision the current one.
func (p planner) aboutToAdvance() bool {
	size := len(p.slots)
	return p.goal.StableRevision != p.goal.NewRevision && p.count(func(pod *workload.Pod) bool {
		return pod.Ready && (pod.Label == p.updateLabel || (isMarked(pod, p.name) && p.countedAsUpdated >= size))
	}) == size
}
