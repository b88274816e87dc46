// Most kinds have one setting for the revision that a unit comes back on, so whatever suits the unit that we remove also
// applies to any other that is lost meanwhile.

package planning

import (
	"cmp"
	"slices"
	"time"

	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
)

// mostProposed bounds a batch, and so the controller's record of it.
const mostProposed = 50

// Wait is a reason not to act. Recheck is when time alone will end it.
type Wait struct {
	Message string
	Recheck time.Duration
}

// Turn is what comes next among some candidates.
type Turn struct {
	// Next is the unit to remove, once it would come back on its Destination. It is nil if none may be.
	Next *Candidate
	// Wait applies for as long as no unit is removed. It may be empty without a Next: see Awaited.
	Wait
	// Proposed are the ready units that are next, if the goal has a permit.
	Proposed []resourceplugin.Proposal
}

// Candidates lists the units that have to go, in the order in which they should. resting is as for ComeBackOn.
func (p Planner) Candidates(resting string) (candidates []Candidate) {
	if p.goal.Paused {
		return nil
	}
	for index := range slices.Backward(p.Units) {
		switch unit := p.Units.Running(index); {
		case p.ToReplace(index) != nil:
			candidates = append(candidates, Candidate{unit, index, p.wantedRevision(index)})
		case unit == nil || !p.IsDueForRestart(unit):
		// A restart changes no unit's revision, so one that a one-way update has passed is left.
		case !p.oneWay || unit.Revision == resting:
			candidates = append(candidates, Candidate{unit, index, unit.Revision})
		}
	}
	// Units may be due in both directions, as after a second template change. Forward then goes first.
	direction := func(c Candidate) int {
		if c.Destination == p.goal.NewRevision && c.Revision != c.Destination {
			return 0
		}
		return 1
	}
	slices.SortStableFunc(candidates, func(a, b Candidate) int {
		return cmp.Or(rank(a.Pod, p.goal)-rank(b.Pod, p.goal), direction(a)-direction(b))
	})
	return candidates
}

// NextTurn picks a broken candidate, or else the first ready one that the limits and the permit allow.
func (p Planner) NextTurn(candidates []Candidate) (turn Turn) {
	batch, refusal := p.batch(slices.DeleteFunc(slices.Clone(candidates), func(c Candidate) bool { return !c.Ready }))
	proposed, permitted, awaitingPermit := Propose(batch, p.goal.Permit)
	turn.Proposed = proposed
	turn.Next, turn.Wait = p.nextBroken(candidates)
	if turn.Next == nil && len(permitted) > 0 {
		turn.Next = &permitted[0]
	}
	if turn.Next != nil {
		refusal = p.waitingToReplace(turn.Next.Pod)
	}
	turn.Message = cmp.Or(turn.Message, awaitingPermit, refusal)
	return turn
}

// ReasonToKeep says why the ready unit at an index may not be taken, whatever the permit says, or returns "".
func (p Planner) ReasonToKeep(index int) string {
	_, refusal := p.batch([]Candidate{{Pod: p.Units[index], Index: index}})
	return refusal
}

func (p Planner) batch(ready []Candidate) (batch []Candidate, refusal string) {
	batch, refused := Limits{
		Goal: p.goal, Budgets: p.Budgets, Units: p.Units, Down: p.down, MaxUnavailable: p.MaxUnavailable, Obstacle: p.Obstacle,
		Most: mostProposed, OneDestination: true,
	}.Batch(ready)
	if refused == nil {
		return batch, ""
	}
	return batch, cmp.Or(refused.Message, p.waitingToReplace(refused.Pod))
}

// ComeBackOn is what Current should be. It points forward only from the moment that a unit is due until its replacement
// exists, and goes back early if a unit is lost that must not follow. resting is the revision between moves.
func (p Planner) ComeBackOn(next *Candidate, resting string) string {
	gone, comingBackNew := 0, 0
	for index := range p.Units {
		if p.Units.Running(index) != nil || !p.CanBeCreated(index) {
			continue
		}
		if gone++; p.onNew[index] && p.isComingBackNew(index, p.goal) {
			comingBackNew++
		}
	}
	goesForward := next != nil && next.Destination == p.goal.NewRevision
	brokenGoesBack := next != nil && !next.Ready && !goesForward
	if mayPointForward := gone == comingBackNew && gone <= p.MaxUnavailable && !brokenGoesBack; mayPointForward && (gone > 0 || goesForward) {
		return p.goal.NewRevision
	}
	return resting
}
