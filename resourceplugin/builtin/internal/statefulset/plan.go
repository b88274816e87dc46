// The planner is a pure function from a snapshot and a goal to the one move to make next.
//
// The goal splits the pods at an index, firstNew: those from it upward belong on the new revision, and those
// below it on the stable one. plan tries a list of rules in order, and the first that returns a move wins. The
// first rules make sure that a pod which is lost comes back on the right revision, so they apply even while the
// Rollout is paused. The others take pods. When no rule applies, checkGoal says what is left to wait for.
//
// A goal with a permit has rules of its own, since any pod may then be the next: see plan_permit.go.
//
// A move is one write, or two for an eviction, and the next call plans afresh. So a rule must give the right
// answer from any state, including one that a crash left between two of its moves.

package statefulset

import (
	"time"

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
	// firstNew is the lowest index that belongs on the new revision.
	firstNew int
	// chosen says instead which indexes do, if the goal has a permit. firstNew is then how many do not.
	chosen []bool
	// oneWay forbids starting a pod on an older revision than it has run. See plan_oneway.go.
	oneWay bool
	// failingSince is when the oldest unready or unsteady pod on the new revision was made, or nil if there is none.
	failingSince *time.Time
	// newPodMissing says that a pod at or above the partition has yet to be created.
	newPodMissing bool
	// lowestUnavailable is the first index without an available pod, or the size of the set.
	lowestUnavailable int
	// roomForMoreNew says that fewer pods are on the new revision than belong there.
	roomForMoreNew bool
}

// plan returns the next move for a set whose controller has observed its spec.
func plan(s snapshot, goal resourceplugin.Goal, aborting, oneWay bool) move {
	p := newPlanner(s, goal, aborting, oneWay)
	oneWayAbort := aborting && p.oneWay
	p.goal.Paused = goal.Paused || oneWayAbort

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
	if oneWayAbort {
		return p.stopInPlace()
	}
	return p.checkGoal()
}

func newPlanner(s snapshot, goal resourceplugin.Goal, aborting, oneWay bool) planner {
	s.stable, s.template = goal.StableRevision, goal.NewRevision
	size, atRest := len(s.pods), s.stable == s.template
	p := planner{snapshot: s, goal: goal, firstNew: size - int(goal.NewUnits), lowestUnavailable: size, oneWay: oneWay && !atRest}
	if aborting || goal.SideBySide || atRest {
		p.firstNew = size
	}
	if goal.Permit != nil {
		p.chosen, p.firstNew = p.chooseNewPods(size - p.firstNew)
	} else if p.oneWay {
		p.firstNew = min(p.firstNew, p.firstUpdatedIndex(), s.strategy.Partition)
	}
	p.roomForMoreNew = s.countOn(s.template) < size-p.firstNew
	for index, pod := range s.pods {
		if pod == nil || !pod.Available {
			p.lowestUnavailable = min(p.lowestUnavailable, index)
		}
		switch {
		case pod == nil:
			p.newPodMissing = p.newPodMissing || index >= s.strategy.Partition
		case pod.Revision == s.template && isFailing(pod) && (p.failingSince == nil || pod.CreationTimestamp.Time.Before(*p.failingSince)):
			p.failingSince = &pod.CreationTimestamp.Time
		}
	}
	return p
}

func isFailing(pod *workload.Pod) bool {
	return !pod.Terminating && (!pod.Ready || pod.Unsteady != nil)
}

func (p planner) belongsOnNew(index int) bool {
	if p.chosen != nil {
		return p.chosen[index]
	}
	return index >= p.firstNew
}

func (p planner) wantedRevision(index int) string {
	if p.belongsOnNew(index) {
		return p.goal.NewRevision
	}
	return p.goal.StableRevision
}

// toReplace returns the running pod at an index if it is on the wrong revision and may be moved.
func (p planner) toReplace(index int) *workload.Pod {
	pod, mustNotGoBack := p.running(index), p.oneWay && !p.belongsOnNew(index)
	if pod == nil || pod.Revision == p.wantedRevision(index) || mustNotGoBack {
		return nil
	}
	return pod
}

// highestReadyToReplace returns the highest index in [from, to) with a ready pod that must be replaced, or -1.
func (p planner) highestReadyToReplace(from, to int) int {
	for index := to - 1; index >= from; index-- {
		if pod := p.toReplace(index); pod != nil && pod.Ready {
			return index
		}
	}
	return -1
}

// mayBeGoingBack reports whether the pod at a stable index may be on its way back from the new revision: it is
// gone, or no older than some new pod. An older one that is unready has nothing to do with the update.
func (p planner) mayBeGoingBack(index int) bool {
	pod := p.running(index)
	return pod == nil || p.count(func(other *workload.Pod) bool {
		return other.Revision == p.goal.NewRevision && !pod.CreationTimestamp.Before(&other.CreationTimestamp)
	}) > 0
}

// checkGoal says whether the goal is met or what it still waits for, once no rule has a move.
func (p planner) checkGoal() move {
	size := len(p.pods)
	for index := range size {
		switch pod, mustReplace := p.running(index), p.toReplace(index) != nil; {
		case mustReplace && p.goal.Paused:
			return waitFor("the Rollout to be resumed before replacing pod " + pod.Name)
		case mustReplace:
			return waitFor(p.firstUnavailable(0, size, nil))
		case pod != nil && p.goal.Paused && p.isDueForRestart(pod):
			return waitFor("the Rollout to be resumed before restarting pod " + pod.Name)
		}
	}
	// A step waits for its own pods. A rollback, a restart and a Rollout at rest wait for all.
	waitsForAll := p.firstNew == size || p.goal.RestartAt != nil
	isAwaited := func(index int) bool { return waitsForAll || p.belongsOnNew(index) }
	for _, matters := range []func(int) bool{isAwaited, p.mayBeGoingBack} {
		for index, pod := range p.pods {
			if (pod == nil || !pod.Available) && matters(index) {
				return waitFor(p.firstUnavailable(index, index+1, nil))
			}
		}
	}
	// The partition closes once the StatefulSet controller has made the new revision the current one.
	if allNew := p.firstNew == 0 && size > 0; allNew && p.strategy != closed {
		return waitFor("the StatefulSet controller to finish the update")
	}
	return move{action: done}
}
