// Under a permit, a step's pods need not be the highest ones. They are chosen afresh in each call, so the choice
// prefers what has happened already: a pod that is new stays chosen, whatever role it has by now.

package statefulset

import (
	"cmp"
	"slices"
)

// tier is how good a claim an index has to the new revision. The lowest is chosen first.
type tier int

const (
	// tierCannotGoBack is chosen even beyond the step's count.
	tierCannotGoBack tier = iota
	tierUpdated
	tierUpdatedButUnready
	tierComingBackNew
	tierOnAbandoned
	tierDown
	tierOnStable
	tierGoesLast
)

// chooseNewPods marks the indexes that belong on the new revision, and counts the others.
func (p planner) chooseNewPods(units int) (chosen []bool, others int) {
	size := len(p.pods)
	indexes, tiers, oldest := make([]int, size), make([]tier, size), ""
	if p.oneWay {
		oldest = p.oldestRun()
	}
	for index := range size {
		indexes[index], tiers[index] = index, p.tierOf(index, oldest)
	}
	slices.SortFunc(indexes, func(a, b int) int {
		if tiers[a] == tierUpdated && tiers[b] == tierUpdated {
			// If too many are new, those that go last stay. So do the oldest, since a later one came with a lost pod.
			return cmp.Or(p.rank(b)-p.rank(a), p.pods[a].CreationTimestamp.Compare(p.pods[b].CreationTimestamp.Time), b-a)
		}
		return cmp.Or(cmp.Compare(tiers[a], tiers[b]), p.rank(a)-p.rank(b), b-a)
	})
	chosen = make([]bool, size)
	for place, index := range indexes {
		if chosen[index] = place < units || tiers[index] == tierCannotGoBack; !chosen[index] {
			others++
		}
	}
	return chosen, others
}

// tierOf needs the oldest revision that any pod has run only in a one-way update.
func (p planner) tierOf(index int, oldest string) tier {
	pod := p.pods[index]
	isRunning := p.running(index) != nil
	isUpdated := pod != nil && pod.Revision == p.template
	switch {
	case isUpdated && pod.Ready:
		return tierUpdated
	case isUpdated && isRunning:
		return tierUpdatedButUnready
	case p.oneWay && pod != nil && p.rank(index) <= 0 && p.isNewer(p.lastRun(index), oldest):
		return tierCannotGoBack
	case !isRunning && (isUpdated || p.current == p.template):
		return tierComingBackNew
	case !isRunning:
		return tierDown
	case p.rank(index) > 0:
		return tierGoesLast
	case pod.Revision != p.stable:
		return tierOnAbandoned
	case !pod.Ready:
		return tierDown
	}
	return tierOnStable
}

// rank is the place that the permit gives a ready pod: negative to go first, and positive to go last.
func (p planner) rank(index int) int {
	if pod := p.pods[index]; pod != nil && pod.Ready {
		return p.goal.Permit.Rank(pod.Name)
	}
	return 0
}
