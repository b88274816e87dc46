// The planner is a pure function from a snapshot and a goal to the one move to make next.
//
// The goal splits the pods at an index, firstNew: those from it upward belong on the new revision, and those
// below it on the stable one. plan tries a list of rules in order, and the first that returns a move wins. The
// first rules make sure that a pod which is lost comes back on the right revision, so they apply even while the
// Rollout is paused. The others take pods. When no rule applies, checkGoal says what is left to wait for.
//
// Whatever is not particular to a StatefulSet is decided in package planning.
//
// A goal with a permit has rules of its own, since any pod may then be the next: see plan_permit.go.
//
// A move is one write, or two for an eviction, and the next call plans afresh. So a rule must give the right
// answer from any state, including one that a crash left between two of its moves.

package statefulset

import (
	"time"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/planning"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/workload"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
)

type action int

const (
	// done means that the goal is met.
	done action = iota
	wait
	setStrategy
	// removePod evicts or deletes the pod.
	removePod
	// evictThenSetStrategy evicts first, because lowering the partition ignores disruption budgets.
	evictThenSetStrategy
	// pinRevision makes the revision the current one. See plan_pin.go.
	pinRevision
	// relabelPod and restoreLabel change the pod's revision label. See relabel.go.
	relabelPod
	restoreLabel
)

// move is the one thing to do next.
type move struct {
	action   action
	pod      *workload.Pod
	strategy strategy
	revision string
	message  string
	// recheck is when time alone will change the plan.
	recheck time.Duration
	// proposed are the ready pods that are next, if the goal has a permit.
	proposed []resourceplugin.Proposal
}

func (m move) sameAs(other move) bool {
	return m.action == other.action && m.strategy == other.strategy && m.revision == other.revision && m.pod.SameAs(other.pod)
}

func waitFor(what string) move { return move{action: wait, message: "waiting for " + what} }

// planner is the input of the rules. It has no client, and no method changes it.
type planner struct {
	snapshot
	goal resourceplugin.Goal
	// firstNew is the lowest index that belongs on the new revision. Under a permit any may, and it is how many do not.
	firstNew int
	// oneWay forbids starting a pod on an older revision than it has run. See plan_oneway.go.
	oneWay bool
	// shared has the rules that are the same for every kind.
	shared planning.Planner
}

// plan returns the next move for a set whose controller has observed its spec.
func plan(s snapshot, goal resourceplugin.Goal, aborting, oneWay bool) move {
	p := newPlanner(s, goal, aborting, oneWay)
	rules := []func() *move{p.undoRelabel, p.leaveOnDelete, p.raisePartition, p.openOverUpdated, p.pin}
	if !p.goal.Paused {
		rules = append(rules, p.replaceBroken, p.replaceHealthy, p.restart)
	}
	var proposed []resourceplugin.Proposal
	if goal.Permit != nil {
		rules, proposed = p.rulesUnderPermit()
	}
	for _, rule := range append([]func() *move{p.pinPromotedWithoutPods}, rules...) {
		if next := rule(); next != nil {
			next.proposed = proposed
			return *next
		}
	}
	if aborting && p.oneWay {
		return p.stopInPlace()
	}
	return p.checkGoal()
}

func newPlanner(s snapshot, goal resourceplugin.Goal, aborting, oneWay bool) planner {
	s.stable, s.template = goal.StableRevision, goal.NewRevision
	size, atRest := len(s.pods), s.stable == s.template
	p := planner{snapshot: s, goal: goal, firstNew: size - int(goal.NewUnits), oneWay: oneWay && !atRest}
	p.goal.Paused = goal.Paused || (aborting && p.oneWay)
	if aborting || goal.SideBySide || atRest {
		p.firstNew = size
	}
	p.shared = planning.New(s.forPlanning(), p.goal, p.chooseNewPods(), p.oneWay)
	p.firstNew = size - p.shared.Wanted()
	p.shared.Obstacle = p.obstacle()
	return p
}

// chooseNewPods marks the indexes that belong on the new revision. One-way, they may be more than the goal asks for.
func (p planner) chooseNewPods() []bool {
	size, units := len(p.pods), len(p.pods)-p.firstNew
	switch {
	case p.goal.Permit != nil && p.oneWay:
		oldest := p.oldestRun()
		return p.forPlanning().ChooseAny(p.goal, units, func(index int) bool { return p.isNewer(p.lastRun(index), oldest) })
	case p.goal.Permit != nil:
		return p.forPlanning().ChooseAny(p.goal, units, nil)
	case p.oneWay:
		return planning.Highest(size, min(p.firstNew, p.firstUpdatedIndex(), p.strategy.Partition))
	}
	return planning.Highest(size, p.firstNew)
}

// obstacle names a pod that the StatefulSet controller is about to take. Until it has, we take no ready one.
func (p planner) obstacle() string {
	if len(p.surplus) > 0 {
		return "waiting for pod " + p.surplus[0].Name + " to be scaled away"
	}
	if exposed := p.highestReadyToReplace(max(p.firstNew, p.strategy.Partition), len(p.pods)); exposed >= 0 {
		return "waiting for the StatefulSet controller to replace pod " + p.pods[exposed].Name
	}
	return ""
}

// highestReadyToReplace returns the highest index in [from, to) with a ready pod that must be replaced, or -1.
func (p planner) highestReadyToReplace(from, to int) int {
	for index := to - 1; index >= from; index-- {
		if pod := p.shared.ToReplace(index); pod != nil && pod.Ready {
			return index
		}
	}
	return -1
}

// checkGoal says whether the goal is met or what it still waits for, once no rule has a move.
func (p planner) checkGoal() move {
	if awaited := p.shared.Awaited(); awaited != "" {
		return move{action: wait, message: awaited}
	}
	// The partition closes once the StatefulSet controller has made the new revision the current one.
	if allNew := p.firstNew == 0 && len(p.pods) > 0; allNew && p.strategy != closed {
		return waitFor("the StatefulSet controller to finish the update")
	}
	return move{action: done}
}
