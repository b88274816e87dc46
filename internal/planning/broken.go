// A unit that is unready and has to go anyway goes first. That costs no availability, and it would otherwise keep every
// other from being taken. But a broken new revision must not take over every unit that is drained or briefly unready.

package planning

import (
	"slices"
	"time"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/workload"
)

// BrokenAfter is how long a unit must be unready before it is moved forward out of turn. Until then it may only
// be restarting, or waiting for an election.
const BrokenAfter = 10 * time.Second

func (p Planner) untilBroken(unit *workload.Pod) time.Duration {
	return max(BrokenAfter-p.Now.Sub(unit.Since), 0)
}

// StaysStable reports whether a stable unit that is down should come back on the stable revision, although the goal
// wants it new. If only time will change the answer, it also returns how long that takes.
func (p Planner) StaysStable(index int) (bool, time.Duration) {
	unit, gone := p.Units[index], p.Units.Running(index) == nil
	if unit != nil && unit.Revision != p.goal.StableRevision {
		return false, 0
	}
	// If this unit broke before the unready new one was made, the new revision may be its cure.
	newUnitsFail := p.failingSince != nil && (gone || !unit.Since.Before(*p.failingSince))
	// It may be that no unit of the new revision can be created, and this one would be lost too.
	if newUnitsFail || (gone && p.newUnitMissing && p.CanBeCreated(index)) {
		return true, 0
	}
	if othersAreUp := p.down == 0 || (p.down == 1 && !gone && !unit.Available); gone || (p.HasRoomForMoreNew() && othersAreUp) {
		return false, 0
	}
	// Either another unit is down too, and this one may only be reacting to that. Or the step has its units, lower down
	// after a scale-up, and this one may be ready by the time that Kubernetes takes it.
	remaining := p.untilBroken(unit)
	return remaining > 0, remaining
}

// DueOutOfTurn reports whether the unready unit at an index, which no partition has reached, should be moved forward
// now. If only time will change the answer, it also returns how long that takes.
func (p Planner) DueOutOfTurn(index int) (bool, time.Duration) {
	if stays, remaining := p.StaysStable(index); stays || !p.CanBeCreated(index) {
		return false, remaining
	}
	remaining := p.untilBroken(p.Units[index])
	return remaining == 0, remaining
}

// nextBroken returns the unready unit to remove, which needs no permit. If only time is lacking, it returns that wait.
// The lowest goes first, for the sake of kinds that create their units in order.
func (p Planner) nextBroken(candidates []Candidate) (next *Candidate, waiting Wait) {
	broken := slices.DeleteFunc(slices.Clone(candidates), func(c Candidate) bool { return c.Ready })
	slices.SortFunc(broken, func(a, b Candidate) int { return a.Index - b.Index })
	if i := slices.IndexFunc(broken, func(c Candidate) bool { return c.Destination == p.goal.StableRevision }); i >= 0 {
		return &broken[i], Wait{}
	}
	for _, unit := range broken {
		due, remaining := p.DueOutOfTurn(unit.Index)
		if isRestart, isPassed := unit.Revision == unit.Destination, unit.Index >= p.Partition; due || isRestart || isPassed {
			return &unit, Wait{}
		}
		if remaining > 0 && (waiting.Recheck == 0 || remaining < waiting.Recheck) {
			waiting = Wait{"waiting for " + unit.WaitingFor(), remaining}
		}
	}
	return nil, waiting
}
