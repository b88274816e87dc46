// Every ready unit that a plugin takes has gone through Limits.Batch.

package planning

import (
	"cmp"
	"slices"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/workload"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
)

// Candidate is a running unit that has to be removed, with the revision that it is to come back on.
type Candidate struct {
	*workload.Pod
	Index       int
	Destination string
}

// Limits are what keeps ready units from being taken.
type Limits struct {
	Goal    resourceplugin.Goal
	Budgets workload.Budgets
	Units   Units
	// Down is how many units are not available, and MaxUnavailable how many may be.
	Down, MaxUnavailable int
	// IsExempt may name indexes that Down leaves out while they are not available.
	IsExempt func(index int) bool
	// Obstacle is a message that keeps every unit.
	Obstacle string
	// Most bounds a batch. OneDestination is for a kind that has one setting for what all its units come back on.
	Most           int
	OneDestination bool
}

// Refusal is a unit that may not be taken. Message is empty if too many are down, since only the caller can name those.
type Refusal struct {
	Candidate
	Message string
}

// Batch returns those of the ready candidates that could be taken together, and the first refusal, if there is any.
func (l Limits) Batch(candidates []Candidate) (batch []Candidate, refused *Refusal) {
	if len(candidates) == 0 {
		return nil, nil
	}
	down, budgets, ready := l.Down, l.budgetsLeft(), l.readyByRevision()
	// The units that a permit puts last need not wait for one whose traffic has yet to leave: it may be waiting for them.
	othersMustMove := slices.ContainsFunc(candidates, func(c Candidate) bool {
		return l.Goal.Permit.Rank(c.Name) <= 0 && !c.IsLastServing(l.Goal, ready[c.Revision])
	})
	for _, next := range candidates {
		if len(batch) >= l.Most {
			break
		}
		goesElsewhere := l.OneDestination && len(batch) > 0 && next.Destination != batch[0].Destination
		if goesElsewhere || (othersMustMove && l.Goal.Permit.Rank(next.Name) > 0) {
			continue
		}
		downAfter, message := down+1, ""
		// A ready unit that is still within minReadySeconds is among those that are down already.
		if !next.Available && (l.IsExempt == nil || !l.IsExempt(next.Index)) {
			downAfter = down
		}
		if downAfter <= l.MaxUnavailable {
			if message = cmp.Or(l.Obstacle, budgets.ReasonToKeep(next.Pod, l.Goal, ready[next.Revision])); message == "" {
				batch, down, budgets = append(batch, next), downAfter, budgets.Less(next.Pod)
				ready[next.Revision]--
				continue
			}
		}
		if refused == nil {
			refused = &Refusal{next, message}
		}
	}
	return batch, refused
}

func (l Limits) readyByRevision() map[string]int {
	ready := map[string]int{}
	for _, unit := range l.Units {
		if unit != nil && unit.Ready {
			ready[unit.Revision]++
		}
	}
	return ready
}

// budgetsLeft takes off the pods that a budget still counts as healthy, although they are about to follow their lead.
func (l Limits) budgetsLeft() workload.Budgets {
	budgets := l.Budgets
	for _, unit := range l.Units {
		if unit == nil || !unit.Terminating || unit.Unit == nil {
			continue
		}
		for _, follower := range unit.Unit.Followers {
			if follower.Ready {
				budgets = budgets.Less(follower)
			}
		}
	}
	return budgets
}

func (c Candidate) proposal() resourceplugin.Proposal {
	proposal := resourceplugin.Proposal{Unit: c.Name, Revision: c.Destination}
	if c.Destination == c.Revision {
		proposal.RestartOf = string(c.UID)
	}
	return proposal
}

// Propose returns what to report of a batch, and the part that may be taken. Without a permit that is all of it.
// waiting is the message for a batch of which none may be.
func Propose(batch []Candidate, permit *resourceplugin.Permit) (proposed []resourceplugin.Proposal, permitted []Candidate, waiting string) {
	for _, member := range batch {
		if permit != nil {
			proposed = append(proposed, member.proposal())
		}
		if permit.Allows(member.Name) {
			permitted = append(permitted, member)
		}
	}
	if len(batch) > 0 && len(permitted) == 0 {
		waiting = "waiting for the application to allow taking pod " + batch[0].Name
	}
	return proposed, permitted, waiting
}
