// Package planning has the rules by which the built-in plugins and the toolkit decide which unit to take next:
//
//	choose.go  which units belong on the new revision
//	broken.go  which unready unit goes ahead of its turn
//	batch.go   which ready units may be down together, and which of those are permitted
//	next.go    the order of all these, and the revision that a lost unit is to come back on
//	goal.go    what is left to wait for
//
// How a unit is then moved, by a partition, a pin or a swap on its node, is up to the caller.
//
// Every rule is a pure function. Each call plans afresh, so a rule must give the right answer from any state, including
// one that a crash has left between two moves.
package planning

import (
	"time"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/workload"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
)

// Snapshot is all that the rules know about a workload.
type Snapshot struct {
	Units Units
	// Current is the revision that a lost unit comes back on, unless it is at or above the Partition. Those come back new.
	Current   string
	Partition int
	// InOrder says that no unit is created while a lower one is unavailable.
	InOrder bool
	// MaxUnavailable is how many units may be down at once. Less than 1 counts as 1.
	MaxUnavailable int
	Budgets        workload.Budgets
	Now            time.Time
	// NameOf is how a message refers to the missing unit at an index.
	NameOf func(index int) string
	// NeedsRestart may give a unit another cause for a restart than the goal's RestartAt.
	NeedsRestart func(*workload.Pod) bool
}

// Planner applies the rules to a snapshot and a goal. No method changes it.
type Planner struct {
	Snapshot
	// Obstacle is a message that keeps every ready unit, for a reason that only the kind knows.
	Obstacle string

	goal resourceplugin.Goal
	// onNew says which indexes belong on the new revision, and wanted how many do.
	onNew  []bool
	wanted int
	// oneWay forbids moving a unit back.
	oneWay bool
	// updated counts the running units on the new revision, and down the indexes without an available unit.
	updated, down int
	// lowestUnavailable is the first such index, or the number of units.
	lowestUnavailable int
	// failingSince is when the oldest unready or unsteady unit on the new revision was made, or nil if there is none.
	failingSince *time.Time
	// newUnitMissing says that a unit at or above the partition has yet to be created.
	newUnitMissing bool
}

// New returns the planner for a goal, given the indexes that belong on its new revision: see Highest and ChooseAny.
func New(s Snapshot, goal resourceplugin.Goal, onNew []bool, oneWay bool) Planner {
	p := Planner{Snapshot: s, goal: goal, onNew: onNew, oneWay: oneWay, lowestUnavailable: len(s.Units)}
	p.MaxUnavailable, p.updated = max(s.MaxUnavailable, 1), s.Units.CountOn(goal.NewRevision)
	for index, unit := range s.Units {
		if onNew[index] {
			p.wanted++
		}
		if unit == nil || !unit.Available {
			p.down, p.lowestUnavailable = p.down+1, min(p.lowestUnavailable, index)
		}
		switch {
		case unit == nil:
			p.newUnitMissing = p.newUnitMissing || index >= s.Partition
		case unit.Revision == goal.NewRevision && isFailing(unit) && (p.failingSince == nil || unit.CreationTimestamp.Time.Before(*p.failingSince)):
			p.failingSince = &unit.CreationTimestamp.Time
		}
	}
	return p
}

func isFailing(unit *workload.Pod) bool {
	return !unit.Terminating && (!unit.Ready || unit.Unsteady != nil)
}

// BelongsOnNew reports whether the unit at an index does.
func (p Planner) BelongsOnNew(index int) bool { return p.onNew[index] }

// Wanted is how many units belong on the new revision.
func (p Planner) Wanted() int { return p.wanted }

// HasRoomForMoreNew reports whether fewer units are on the new revision than belong there.
func (p Planner) HasRoomForMoreNew() bool { return p.updated < p.wanted }

// AllAreNew reports whether every unit belongs on the new revision, and none runs another.
func (p Planner) AllAreNew() bool {
	return p.wanted == len(p.Units) && p.updated == p.Units.Count(func(*workload.Pod) bool { return true })
}

func (p Planner) wantedRevision(index int) string {
	if p.onNew[index] {
		return p.goal.NewRevision
	}
	return p.goal.StableRevision
}

// ToReplace returns the running unit at an index if it is on the wrong revision and may be moved.
func (p Planner) ToReplace(index int) *workload.Pod {
	unit, mustNotGoBack := p.Units.Running(index), p.oneWay && !p.onNew[index]
	if unit == nil || unit.Revision == p.wantedRevision(index) || mustNotGoBack {
		return nil
	}
	return unit
}

// IsDueForRestart reports whether a unit is to be replaced by its like.
func (p Planner) IsDueForRestart(unit *workload.Pod) bool {
	return unit.DueForRestart(p.goal) || (p.NeedsRestart != nil && p.NeedsRestart(unit))
}

// CanBeCreated reports whether the workload's controller would create a missing unit at this index at once.
func (p Planner) CanBeCreated(index int) bool { return !p.InOrder || index <= p.lowestUnavailable }
