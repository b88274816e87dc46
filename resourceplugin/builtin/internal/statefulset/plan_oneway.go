// In a one-way update any pod may be lost at any moment, and must then come back on a revision that is no older than
// the one it ran. At or above the partition that is always so, because pods there come back on the template. Below
// it, the pin must be at least as new as every pod. Two rules keep it that way:
//
//   - The partition is raised over a pod only once the pin covers that pod (raiseTo).
//   - The pin never goes back further than the newest pod below the partition (wantedPin).
//
// Nothing records what a missing or scaled-away pod ran. It is taken to have run what it would come back on.
//
// While the updated pods are the highest ones, the partition stays just below them, and every pod comes back on
// its own revision. Otherwise the pin points forward, and a stable pod that is lost comes back updated.

package statefulset

import (
	"fmt"
	"math"
	"slices"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/workload"
)

// isNewer reports whether revision a came after b. The template's is the newest, even before it has a number.
func (s snapshot) isNewer(a, b string) bool {
	place := func(revision string) int64 {
		if revision == s.template {
			return math.MaxInt64
		}
		return s.number(revision)
	}
	return place(a) > place(b)
}

// lastRun is the oldest revision that the pod at an index can safely come back on.
func (s snapshot) lastRun(index int) string {
	switch pod := s.pods[index]; {
	case pod == nil:
		return s.comesBackOn(index)
	case pod.Revision == s.stable, s.isNewer(pod.Revision, s.stable):
		return pod.Revision
	}
	// The revision is lost, or the history does not show it as an update of the stable one. Only the newest is sure to do.
	return s.template
}

// newestRunBelow is the oldest pin under which this partition downgrades no pod.
func (s snapshot) newestRunBelow(partition int) string {
	newest := s.stable
	for index := range min(partition, len(s.pods)) {
		if ran := s.lastRun(index); s.isNewer(ran, newest) {
			newest = ran
		}
	}
	return newest
}

// oldestRun is the revision of the pod that is furthest behind.
func (s snapshot) oldestRun() string {
	oldest := s.template
	for index := range s.pods {
		if ran := s.lastRun(index); s.isNewer(oldest, ran) {
			oldest = ran
		}
	}
	return oldest
}

// lowestAhead is the lowest index, from the given one up, that has run a newer revision than the current one. It is
// the size of the set if there is none.
func (s snapshot) lowestAhead(from int) int {
	for index := from; index < len(s.pods); index++ {
		if s.isNewer(s.lastRun(index), s.current) {
			return index
		}
	}
	return len(s.pods)
}

// raiseTo returns the next move toward a higher partition.
func (s snapshot) raiseTo(partition int) *move {
	if needed := s.newestRunBelow(partition); s.isNewer(needed, s.current) && s.canPin(needed) {
		return pinTo(needed)
	}
	raised, size := strategy{Partition: partition}, len(s.pods)
	switch {
	case partition >= size && s.current == s.template:
		raised = closed
	case partition >= size:
		// Closing would put the pods that were scaled away below the partition.
		raised.Partition = max(size, s.strategy.Partition)
	}
	return &move{action: setStrategy, strategy: raised, message: "closing the partition"}
}

// holdOneWay returns the next move toward a partition that exposes no pod and downgrades none. It needs no goal.
// templateChanges asks for one that will also hold against the next template.
func (s snapshot) holdOneWay(templateChanges bool) *move {
	partition := max(s.strategy.Partition, s.lowestAhead(s.strategy.Partition))
	for index := partition; index < len(s.pods); index++ {
		if pod := s.pods.Running(index); pod != nil && pod.Revision != s.template {
			partition = index + 1
		}
	}
	// With every pod updated, the pin alone is exact.
	if templateChanges || partition == 0 {
		partition = max(partition, len(s.pods))
	}
	return s.raiseTo(partition)
}

// firstUpdatedIndex is the start of the unbroken run of pods, at the top of the set, that are ahead of its oldest
// pod. They cannot go back, so they all belong on the new revision.
func (p planner) firstUpdatedIndex() int {
	oldest, first := p.oldestRun(), len(p.pods)
	for index, pod := range slices.Backward(p.pods) {
		if pod == nil {
			continue
		}
		if ran := p.lastRun(index); ran != p.template && !p.isNewer(ran, oldest) {
			break
		}
		first = index
	}
	return first
}

// stopInPlace is the abort of a one-way update, which removes no pod.
func (p planner) stopInPlace() move {
	kept := p.pods.Count(func(pod *workload.Pod) bool { return pod.Revision != p.stable })
	message := fmt.Sprintf("%d of %d pods stay off the stable revision", kept, len(p.pods))
	if p.goal.RestartAt != nil {
		message += ", and the restart waits for the abort to end"
	}
	return move{action: done, message: message}
}

// openOverUpdated is the rule for a partition above pods that are already new, as after a rollback that was stopped.
// Opening it over them protects them without a pin, which would also upgrade the stable pods that are lost.
func (p planner) openOverUpdated() *move {
	partition := min(p.strategy.Partition, len(p.pods))
	for partition > 0 && p.pods[partition-1] != nil && p.pods[partition-1].Revision == p.template {
		partition--
	}
	exposesNoMore := p.highestReadyToReplace(partition, len(p.pods)) < 0
	finished := partition == 0 && p.current == p.template
	if !p.oneWay || partition == min(p.strategy.Partition, len(p.pods)) || !exposesNoMore || finished {
		return nil
	}
	return &move{action: setStrategy, strategy: strategy{Partition: partition}, message: "opening the partition"}
}
