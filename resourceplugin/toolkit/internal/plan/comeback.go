// These rules say which revision a unit that is gone comes back on. Most kinds have one setting for the whole workload,
// so whatever suits the unit that we remove also applies to any other that is lost meanwhile.

package plan

import (
	"slices"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/workload"
)

// restingRevision is the one between moves: the stable one, until every unit is new and belongs there.
func (p planner) restingRevision() string {
	allAreNew := !p.any(func(unit *workload.Pod) bool { return unit.Revision != p.goal.NewRevision })
	if allAreNew && p.goal.NewUnits > 0 && !slices.Contains(p.belongsOnNew, false) {
		return p.goal.NewRevision
	}
	return p.goal.StableRevision
}

// revisionFor points forward only from the moment that a unit is due until its replacement exists. It goes back early if
// a unit is lost that must not follow.
func (p planner) revisionFor(next *candidate) string {
	gone, comingBackNew := 0, 0
	for place := range p.Units {
		if p.running(place) != nil {
			continue
		}
		if gone++; p.belongsOnNew[place] && p.isComingBackNew(place) {
			comingBackNew++
		}
	}
	goesForward := next != nil && p.belongsOnNew[next.place]
	brokenGoesBack := next != nil && !next.Ready && !goesForward
	if mayPointForward := gone == comingBackNew && !brokenGoesBack; mayPointForward && (gone > 0 || goesForward) {
		return p.goal.NewRevision
	}
	return p.restingRevision()
}

// partitionFor returns the partition, and whether the next unit may be removed under it.
func (p planner) partitionFor(next *candidate) (partition int, comesBackRight bool) {
	if p.restingRevision() == p.Current && (p.Current == p.goal.NewRevision || p.goal.NewUnits == 0) {
		return p.Total, next != nil
	}
	// The kind's controller would delete a ready unit at or above the partition, without asking any budget.
	lowest := p.Total
	for ; lowest > 0 && p.belongsOnNew[lowest-1]; lowest-- {
		if unit := p.running(lowest - 1); unit != nil && unit.Ready && unit.Revision != p.goal.NewRevision {
			break
		}
	}
	partition = max(p.Partition, lowest)
	for partition > lowest && p.Units[partition-1] != nil && p.Units[partition-1].Revision == p.goal.NewRevision {
		partition--
	}
	// A partition that is too low is raised first, and one that is to cover a new unit is lowered first.
	if next == nil || partition != p.Partition {
		return partition, false
	}
	if p.belongsOnNew[next.place] {
		partition = min(partition, next.place)
	}
	return partition, true
}
