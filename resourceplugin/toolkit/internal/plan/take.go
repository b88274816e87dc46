// These rules say which unit goes next. A broken one goes first, since that costs no availability and it would
// otherwise keep every other from being taken.

package plan

import (
	"cmp"
	"slices"
	"time"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/workload"
)

// candidates lists the units that have to go, in the order in which they should.
func (p planner) candidates() (candidates []candidate) {
	if p.goal.Paused {
		return nil
	}
	// A partition that reached a lower unit would let the kind's controller replace every unit above it too.
	isOutOfReach := false
	for place := range slices.Backward(p.Units) {
		unit, wanted := p.running(place), p.wantedRevision(place)
		if unit == nil || (unit.Revision == wanted && !unit.DueForRestart(p.goal)) || (isOutOfReach && p.belongsOnNew[place]) {
			continue
		}
		candidates = append(candidates, candidate{unit, place, wanted})
		isOutOfReach = isOutOfReach || (p.Partitioned && unit.Revision != wanted)
	}
	// Units may be due in both directions, as after a second template change. Forward then goes first, and restarts last.
	direction := func(c candidate) int {
		switch {
		case c.Revision == c.destination:
			return 2
		case p.belongsOnNew[c.place]:
			return 0
		}
		return 1
	}
	slices.SortStableFunc(candidates, func(a, b candidate) int { return cmp.Or(p.rank(a.place)-p.rank(b.place), direction(a)-direction(b)) })
	return candidates
}

// nextBroken returns the unready unit to remove, which needs no permit. If only time is lacking, it says how much.
func (p planner) nextBroken(candidates []candidate) (next *candidate, remaining time.Duration) {
	broken := slices.DeleteFunc(slices.Clone(candidates), func(c candidate) bool { return c.Ready })
	leavesStable := func(c candidate) bool { return c.Revision == p.goal.StableRevision && c.Revision != c.destination }
	if i := slices.IndexFunc(broken, func(c candidate) bool { return !leavesStable(c) }); i >= 0 {
		return &broken[i], 0
	}
	for _, unit := range broken {
		wait := unit.UntilBroken(p.Now)
		switch isPassedAlready := p.Partitioned && unit.place >= p.Partition; {
		case isPassedAlready:
			return &unit, 0
		case p.newUnitFailsSince(unit.Since):
			// A broken new revision must not take over every unit that is briefly unready.
		case wait == 0:
			return &unit, 0
		case remaining == 0 || wait < remaining:
			remaining = wait
		}
	}
	return nil, remaining
}

// newUnitFailsSince reports whether a new unit that is no younger than this is failing. For a unit that broke before
// that one was made, the new revision may be the cure.
func (p planner) newUnitFailsSince(broke time.Time) bool {
	return p.any(func(unit *workload.Pod) bool {
		return unit.Revision == p.goal.NewRevision && (!unit.Ready || unit.Unsteady != nil) && !broke.Before(unit.CreationTimestamp.Time)
	})
}

// nextBatch returns the ready units that could be taken together, and the message that applies until one is.
func (p planner) nextBatch(candidates []candidate) (members []candidate, waiting string) {
	ready := slices.DeleteFunc(slices.Clone(candidates), func(c candidate) bool { return !c.Ready })
	if len(ready) > 0 && len(p.Units) > p.Total {
		return nil, "waiting for the workload to be scaled down"
	}
	down := 0
	for _, unit := range p.Units {
		if unit == nil || !unit.Available {
			down++
		}
	}
	batch := workload.NewBatch(p.goal, p.Budgets, p.Units)
	othersMustMove := slices.ContainsFunc(ready, func(c candidate) bool { return batch.GoesBeforeTheLast(c.Pod) })
	for _, next := range ready {
		goesElsewhere := len(members) > 0 && next.destination != members[0].destination
		if len(members) == workload.MostProposed || goesElsewhere || (othersMustMove && p.rank(next.place) > 0) {
			continue
		}
		// A ready unit that is still within minReadySeconds is among those that are down already.
		downAfter := down
		if next.Available {
			downAfter++
		}
		if downAfter > p.MaxUnavailable {
			if waiting == "" {
				waiting = p.firstUnavailable(next.Pod)
			}
		} else if reason := batch.ReasonToKeep(next.Pod); reason != "" {
			waiting = cmp.Or(waiting, reason)
		} else {
			members, batch, down = append(members, next), batch.With(next.Pod), downAfter
		}
	}
	if len(members) > 0 && !slices.ContainsFunc(members, func(c candidate) bool { return p.goal.Permit.Allows(c.Name) }) {
		return members, workload.AwaitingPermit(members[0].Name)
	}
	return members, waiting
}
