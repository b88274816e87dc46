package workload

import (
	"maps"
	"time"

	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
)

// MostProposed bounds a batch, and so the controller's record of it.
const MostProposed = 50

// Batch is the ready units that are to be taken together. It knows what the budgets and the serving groups still allow.
type Batch struct {
	goal    resourceplugin.Goal
	budgets Budgets
	// ready is how many ready units each revision has left.
	ready map[string]int
}

// NewBatch returns an empty batch for a workload with these units, of which any may be nil.
func NewBatch(goal resourceplugin.Goal, budgets Budgets, units []*Pod) Batch {
	batch := Batch{goal, budgets, map[string]int{}}
	for _, unit := range units {
		switch {
		case unit == nil:
		case unit.Ready:
			batch.ready[unit.Revision]++
		case unit.Terminating && unit.Unit != nil:
			// A budget still counts these as healthy, although they are about to follow their lead.
			for _, follower := range unit.Unit.Followers {
				if follower.Ready {
					batch.budgets = batch.budgets.Less(follower)
				}
			}
		}
	}
	return batch
}

// With returns the batch that also has these units.
func (b Batch) With(units ...*Pod) Batch {
	b.ready = maps.Clone(b.ready)
	for _, unit := range units {
		b.budgets = b.budgets.Less(unit)
		b.ready[unit.Revision]--
	}
	return b
}

// ReasonToKeep says why a ready unit may not join the batch, apart from the workload's own unavailability.
func (b Batch) ReasonToKeep(unit *Pod) string {
	return b.budgets.ReasonToKeep(unit, b.goal, b.ready[unit.Revision])
}

// GoesBeforeTheLast reports whether the units that a permit puts last must wait for this one. They need not for one that
// waits for its traffic to leave, since it may be waiting for one of them to move.
func (b Batch) GoesBeforeTheLast(unit *Pod) bool {
	return b.goal.Permit.Rank(unit.Name) <= 0 && !unit.IsLastServing(b.goal, b.ready[unit.Revision])
}

// BrokenAfter is how long a unit must be unready before it is moved forward out of turn. Until then it may only
// be restarting, or waiting for an election.
const BrokenAfter = 10 * time.Second

// UntilBroken is how much of that time an unready unit has left.
func (p *Pod) UntilBroken(now time.Time) time.Duration { return max(BrokenAfter-now.Sub(p.Since), 0) }
