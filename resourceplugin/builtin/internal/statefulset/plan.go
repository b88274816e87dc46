package statefulset

import (
	"fmt"
	"slices"
	"time"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/workload"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
)

type verb int

const (
	// reached: the goal holds.
	reached verb = iota
	wait
	// reopen sets the opening.
	reopen
	// remove evicts or deletes the pod.
	remove
	// removeThenReopen evicts first, because lowering the partition ignores disruption budgets.
	removeThenReopen
	// pinStable makes the stable revision the current one.
	pinStable
	markLeaving
	unmarkLeaving
)

// step is the one thing to do next.
type step struct {
	verb    verb
	pod     *workload.Pod
	opening opening
	message string
	// recheck is when time alone will change the plan.
	recheck time.Duration
}

func (s step) sameAs(other step) bool {
	samePod := s.pod == other.pod || (s.pod != nil && other.pod != nil && s.pod.UID == other.pod.UID && s.pod.Ready == other.pod.Ready)
	return s.verb == other.verb && s.opening == other.opening && samePod
}

func waitFor(what string) step { return step{verb: wait, message: "waiting for " + what} }

// planner chooses the next step. It has no client and changes nothing.
type planner struct {
	view
	goal resourceplugin.Goal
	// boundary is the lowest index that belongs on the new revision.
	boundary int
	// oneWay forbids putting a pod back on the stable revision.
	oneWay bool
}

// plan returns the next step for a set whose controller has observed its spec.
func plan(v view, goal resourceplugin.Goal, aborting, oneWay bool) step {
	size := len(v.slots)
	p := planner{view: v, goal: goal, boundary: size - int(goal.NewUnits), oneWay: oneWay && goal.StableRevision != goal.NewRevision}
	if aborting || goal.SideBySide || goal.StableRevision == goal.NewRevision {
		p.boundary = size
	}
	if p.oneWay {
		// Closing over an updated pod would downgrade it the next time it is drained.
		p.boundary = min(p.boundary, p.lowestAhead())
		if !v.opening.Rescue {
			p.boundary = min(p.boundary, v.opening.Partition)
		}
	}
	braking := aborting && p.oneWay
	p.goal.Paused = goal.Paused || braking

	for _, choose := range []func() *step{p.unmark, p.continueRescue, p.narrow, p.pin} {
		if chosen := choose(); chosen != nil {
			return *chosen
		}
	}
	if braking {
		return p.brake()
	}
	if !p.goal.Paused {
		for _, choose := range []func() *step{p.replaceBroken, p.replaceHealthy, p.restart} {
			if chosen := choose(); chosen != nil {
				return *chosen
			}
		}
	}
	return p.settle()
}

// brake removes no pod. It opens the partition again over those that a rollback had not reached.
func (p planner) brake() step {
	widest := p.widest()
	if widest.Partition < p.opening.Partition && !slices.ContainsFunc(p.slots[widest.Partition:], func(pod *workload.Pod) bool {
		return pod == nil || pod.Leaving || pod.Revision != p.goal.NewRevision
	}) {
		return step{verb: reopen, opening: widest, message: "opening the partition"}
	}
	kept := p.count(func(pod *workload.Pod) bool { return pod.Revision != p.goal.StableRevision })
	return step{message: fmt.Sprintf("%d of %d pods stay off the stable revision", kept, len(p.slots))}
}

func (p planner) wanted(index int) string {
	if index >= p.boundary {
		return p.goal.NewRevision
	}
	return p.goal.StableRevision
}

// misplaced returns the running pod at an index if it must be replaced.
func (p planner) misplaced(index int) *workload.Pod {
	pod := p.running(index)
	if pod == nil || pod.Revision == p.wanted(index) || (p.oneWay && index < p.boundary) {
		return nil
	}
	return pod
}

// highestHealthy returns the highest index in [from, to) with a ready pod that must be replaced, or -1.
func (p planner) highestHealthy(from, to int) int {
	for index := to - 1; index >= from; index-- {
		if pod := p.misplaced(index); pod != nil && pod.Ready {
			return index
		}
	}
	return -1
}

// mayBeGoingBack reports whether the pod at a stable index is away, or younger than a new pod. An older one that
// is unready is not part of the move.
func (p planner) mayBeGoingBack(index int) bool {
	pod := p.running(index)
	return pod == nil || p.count(func(other *workload.Pod) bool {
		return other.Revision == p.goal.NewRevision && !pod.CreationTimestamp.Before(&other.CreationTimestamp)
	}) > 0
}

// settle says whether the goal holds, when there is nothing left to do.
func (p planner) settle() step {
	size, from := len(p.slots), p.boundary
	for index := range size {
		if pod := p.misplaced(index); pod != nil && p.goal.Paused {
			return waitFor("the Rollout to be resumed before replacing pod " + pod.Name)
		} else if pod != nil {
			return waitFor(p.awaited(0, size, nil))
		}
		if pod := p.running(index); pod != nil && p.goal.Paused && pod.DueForRestart(p.goal) {
			return waitFor("the Rollout to be resumed before restarting pod " + pod.Name)
		}
	}
	if from == size || p.goal.RestartAt != nil {
		from = 0
	}
	if awaited := p.awaited(from, size, nil); awaited != "" {
		return waitFor(awaited)
	}
	for index := range from {
		if awaited := p.awaited(index, index+1, nil); awaited != "" && p.mayBeGoingBack(index) {
			return waitFor(awaited)
		}
	}
	if p.boundary == 0 && size > 0 && p.opening != closed {
		return waitFor("the StatefulSet controller to finish the update")
	}
	return step{}
}
