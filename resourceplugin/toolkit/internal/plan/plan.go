// Package plan is a pure function from a workload's units and a goal to the next move. Every call plans afresh, so it
// must give the right answer from any state, including one that a crash has left between two moves.
package plan

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/workload"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
)

// Snapshot is all that the planner knows about a workload.
type Snapshot struct {
	// Units has a place for each unit, which is nil if that one is missing. It is longer than Total only while a kind
	// without numbers is scaled down.
	Units []*workload.Pod
	Total int
	// Current is the revision that a lost unit comes back on, unless it is at or above the Partition of a Partitioned kind.
	Current     string
	Partitioned bool
	// Partition is at most Total.
	Partition      int
	MaxUnavailable int
	Budgets        workload.Budgets
	Now            time.Time
}

// Move is the next thing to do.
type Move struct {
	// BringBackOn is what Current is to be before anything is removed.
	BringBackOn string
	// Partition is raised before a unit is removed, and lowered after.
	Partition int
	// Remove is the unit to remove, or nil.
	Remove *workload.Pod
	// Waiting is empty if the goal is met.
	Waiting string
	// Recheck is when time alone will change the plan.
	Recheck time.Duration
	// Proposed are the ready units that are next, if the goal has a permit.
	Proposed []resourceplugin.Proposal
}

// planner is the input of the rules. No method changes it.
type planner struct {
	Snapshot
	goal resourceplugin.Goal
	// belongsOnNew has an answer for each place.
	belongsOnNew []bool
}

// candidate is a running unit that has to be removed, with the revision that it is to come back on.
type candidate struct {
	*workload.Pod
	place       int
	destination string
}

// Next returns the next move toward a goal that fits the workload.
func Next(s Snapshot, goal resourceplugin.Goal) Move {
	p := planner{Snapshot: s, goal: goal}
	p.belongsOnNew = p.choose()
	candidates := p.candidates()
	next, untilBroken := p.nextBroken(candidates)
	batch, waiting := p.nextBatch(candidates)
	move := Move{Recheck: untilBroken}
	for i, member := range batch {
		if goal.Permit != nil {
			move.Proposed = append(move.Proposed, resourceplugin.Proposal{Unit: member.Name, Revision: member.destination})
		}
		if next == nil && goal.Permit.Allows(member.Name) {
			next = &batch[i]
		}
	}
	var comesBackRight bool
	if p.Partitioned {
		move.BringBackOn = p.restingRevision()
		move.Partition, comesBackRight = p.partitionFor(next)
	} else {
		move.BringBackOn = p.revisionFor(next)
		comesBackRight = next != nil && next.destination == move.BringBackOn
	}
	if comesBackRight {
		move.Remove, move.Waiting = next.Pod, "replacing pod "+next.Name
	} else {
		move.Waiting = cmp.Or(waiting, p.stillAwaited())
	}
	return move
}

// Stop is the abort of an update that cannot be reverted. Every unit stays as it is.
func Stop(s Snapshot, goal resourceplugin.Goal) Move {
	p := planner{Snapshot: s, goal: goal}
	stop := Move{BringBackOn: s.Current, Partition: s.Partition}
	if p.any(func(unit *workload.Pod) bool { return unit.Revision == goal.StableRevision }) {
		stop.BringBackOn = goal.StableRevision
	}
	return stop
}

// running returns the unit at a place unless it is missing or shutting down.
func (p planner) running(place int) *workload.Pod {
	if unit := p.Units[place]; unit != nil && !unit.Terminating {
		return unit
	}
	return nil
}

// any reports whether a running unit matches.
func (p planner) any(matches func(*workload.Pod) bool) bool {
	return slices.ContainsFunc(p.Units, func(unit *workload.Pod) bool { return unit != nil && !unit.Terminating && matches(unit) })
}

func (p planner) isAtRest() bool { return p.goal.StableRevision == p.goal.NewRevision }

func (p planner) wantedRevision(place int) string {
	if p.belongsOnNew[place] {
		return p.goal.NewRevision
	}
	return p.goal.StableRevision
}

// stillAwaited says what keeps the goal from being met, or returns "".
func (p planner) stillAwaited() string {
	for place := range p.Units {
		unit := p.running(place)
		switch isDue := unit != nil && (unit.Revision != p.wantedRevision(place) || unit.DueForRestart(p.goal)); {
		case isDue && p.goal.Paused:
			return "waiting for the Rollout to be resumed before replacing pod " + unit.Name
		case isDue:
			return cmp.Or(p.firstUnavailable(nil), "waiting to replace pod "+unit.Name)
		}
	}
	// A step waits for its own units. A rollback, a restart and a Rollout at rest wait for all.
	waitsForAll := !slices.Contains(p.belongsOnNew, true) || p.goal.RestartAt != nil
	for place, unit := range p.Units {
		if (unit == nil || !unit.Available) && (waitsForAll || p.belongsOnNew[place] || p.mayBeGoingBack(place)) {
			return p.waitingFor(place)
		}
	}
	return ""
}

// mayBeGoingBack reports whether a stable place may be on its way back from the new revision: its unit is gone, or no
// older than some new one. An older one that is unready has nothing to do with the update.
func (p planner) mayBeGoingBack(place int) bool {
	unit := p.running(place)
	return unit == nil || p.any(func(other *workload.Pod) bool {
		return other.Revision == p.goal.NewRevision && !unit.CreationTimestamp.Before(&other.CreationTimestamp)
	})
}

// firstUnavailable is the message for the first unit that is not available, leaving out the one given, or "".
func (p planner) firstUnavailable(except *workload.Pod) string {
	for place, unit := range p.Units {
		if unit == nil || (!unit.Available && unit != except) {
			return p.waitingFor(place)
		}
	}
	return ""
}

func (p planner) waitingFor(place int) string {
	if p.Units[place] == nil {
		return fmt.Sprintf("waiting for unit %d of %d to be created", place+1, p.Total)
	}
	return "waiting for " + p.Units[place].WaitingFor()
}
