// Package plan turns the unit that package planning has picked into a move that a toolkit.Kind can make. It is pure.
package plan

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/planning"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/workload"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
)

// Snapshot is a workload of a toolkit.Kind.
type Snapshot struct {
	// Units is longer than Total only while a kind without numbers is scaled down. Partition is at most Total.
	planning.Snapshot
	Total       int
	Partitioned bool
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

// Next returns the next move toward a goal that fits the workload.
func Next(s Snapshot, goal resourceplugin.Goal) Move {
	p := newPlanner(s, goal)
	// Between moves a lost unit comes back stable, until every unit is new and belongs there.
	resting := goal.StableRevision
	if p.AllAreNew() && goal.NewUnits > 0 {
		resting = goal.NewRevision
	}
	candidates := p.Candidates(resting)
	if s.Partitioned {
		candidates = withinReach(p, candidates)
	}
	turn := p.NextTurn(candidates)
	move := Move{BringBackOn: resting, Recheck: turn.Recheck, Proposed: turn.Proposed}
	var comesBackRight bool
	if s.Partitioned {
		move.Partition, comesBackRight = partitionFor(p, goal, turn.Next, resting)
	} else {
		move.BringBackOn = p.ComeBackOn(turn.Next, resting)
		comesBackRight = turn.Next != nil && turn.Next.Destination == move.BringBackOn
	}
	if comesBackRight {
		move.Remove, move.Waiting = turn.Next.Pod, "replacing pod "+turn.Next.Name
	} else {
		move.Waiting = cmp.Or(turn.Message, p.Awaited())
	}
	return move
}

func newPlanner(s Snapshot, goal resourceplugin.Goal) planning.Planner {
	size, count := len(s.Units), int(goal.NewUnits)
	if atRest := goal.StableRevision == goal.NewRevision; atRest {
		count = 0
	}
	onNew := planning.Highest(size, size-count)
	if !s.Partitioned {
		s.Partition, onNew = size, s.ChooseAny(goal, count, nil)
	}
	s.NameOf = func(index int) string { return fmt.Sprintf("unit %d of %d", index+1, s.Total) }
	p := planning.New(s.Snapshot, goal, onNew, false)
	if size > s.Total {
		p.Obstacle = "waiting for the workload to be scaled down"
	}
	return p
}

// Stop is the abort of an update that cannot be reverted. Every unit stays as it is.
func Stop(s Snapshot, goal resourceplugin.Goal) Move {
	stop := Move{BringBackOn: s.Current, Partition: s.Partition}
	if s.Units.CountOn(goal.StableRevision) > 0 {
		stop.BringBackOn = goal.StableRevision
	}
	return stop
}

// withinReach leaves out the units that a partition could reach only by letting the kind's controller replace others too.
func withinReach(p planning.Planner, candidates []planning.Candidate) []planning.Candidate {
	highest := len(p.Units) - 1
	for highest >= 0 && p.ToReplace(highest) == nil {
		highest--
	}
	return slices.DeleteFunc(candidates, func(c planning.Candidate) bool { return p.BelongsOnNew(c.Index) && c.Index < highest })
}

// partitionFor returns the partition, and whether the next unit may be removed under it.
func partitionFor(p planning.Planner, goal resourceplugin.Goal, next *planning.Candidate, resting string) (partition int, comesBackRight bool) {
	if resting == p.Current && (p.Current == goal.NewRevision || goal.NewUnits == 0) {
		return len(p.Units), next != nil
	}
	// The kind's controller would delete a ready unit at or above the partition, without asking any budget.
	lowest := len(p.Units)
	for ; lowest > 0 && p.BelongsOnNew(lowest-1); lowest-- {
		if unit := p.ToReplace(lowest - 1); unit != nil && unit.Ready {
			break
		}
	}
	partition = max(p.Partition, lowest)
	for partition > lowest && p.Units[partition-1] != nil && p.Units[partition-1].Revision == goal.NewRevision {
		partition--
	}
	// A partition that is too low is raised first, and one that is to cover a new unit is lowered first.
	if next == nil || partition != p.Partition {
		return partition, false
	}
	if p.BelongsOnNew(next.Index) {
		partition = min(partition, next.Index)
	}
	return partition, true
}
