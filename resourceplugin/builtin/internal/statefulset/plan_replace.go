package statefulset

import (
	"time"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/workload"
)

// brokenAfter is how long a pod must be unready before it is moved forward out of turn. Until then it may only
// be restarting, or waiting for an election.
const brokenAfter = 10 * time.Second

func (p planner) untilBroken(pod *workload.Pod) time.Duration {
	return max(brokenAfter-p.now.Sub(pod.Since), 0)
}

// replaceBroken removes the lowest unready pod that is on the wrong revision. That costs no availability,
// and the StatefulSet controller would wait for it for ever.
func (p planner) replaceBroken() *step {
	openable := p.openable()
	var waiting *step
	for index := range p.slots {
		pod := p.misplaced(index)
		if pod == nil || pod.Ready {
			continue
		}
		message := "replacing broken pod " + pod.Name
		if index < p.boundary || index >= p.opening.Partition {
			return &step{verb: remove, pod: pod, message: message}
		}
		if index >= openable.Partition {
			return &step{verb: reopen, opening: openable, message: message}
		}
		spared, remaining := p.spared(index)
		if !spared && p.canComeBack(index) {
			if remaining = p.untilBroken(pod); remaining == 0 {
				return &step{verb: reopen, opening: opening{Partition: index, Rescue: true}, message: message}
			}
		}
		if remaining > 0 && (waiting == nil || remaining < waiting.recheck) {
			waiting = &step{verb: wait, message: "waiting for " + pod.Awaited(), recheck: remaining}
		}
	}
	return waiting
}

// canComeBack reports whether the StatefulSet controller would create a pod at this index at once.
func (p planner) canComeBack(index int) bool { return p.parallel || p.awaited(0, index, nil) == "" }

func (p planner) continueRescue() *step {
	if !p.opening.Rescue {
		return nil
	}
	if index := p.opening.Partition; (index >= p.boundary || p.oneWay) && index < len(p.slots) && p.canComeBack(index) {
		if p.running(index) == nil {
			return new(waitFor(p.awaited(index, index+1, nil)))
		}
		if pod := p.misplaced(index); pod != nil && !pod.Ready && !p.goal.Paused {
			return &step{verb: remove, pod: pod, message: "replacing broken pod " + pod.Name}
		}
	}
	p.opening = closed
	return &step{verb: reopen, opening: p.openable(), message: "closing the partition"}
}

// replaceHealthy takes the next ready pod, top first, in whichever direction it can.
func (p planner) replaceHealthy() *step {
	size := len(p.slots)
	var forward, back *step
	if index := p.highestHealthy(p.boundary, size); index >= 0 {
		how := reopen
		if p.budgets.Covering(p.slots[index]) != nil {
			how = removeThenReopen
		}
		forward = p.take(index, step{verb: how, opening: opening{Partition: index}})
	}
	if index := p.highestHealthy(0, p.boundary); index >= 0 {
		back = p.take(index, step{verb: remove})
	}
	roomForMore := p.count(func(pod *workload.Pod) bool { return pod.Revision == p.goal.NewRevision }) < size-p.boundary
	chosen := back
	if back == nil || (forward != nil && roomForMore && (forward.verb != wait || back.verb == wait)) {
		chosen = forward
	}
	if chosen != nil && chosen.verb != wait {
		return chosen
	}
	// A pod that is missing, or already updated, must come back on the new revision.
	if openable := p.openable(); openable.Partition < p.opening.Partition {
		return &step{verb: reopen, opening: openable, message: "opening the partition"}
	}
	return chosen
}

// take returns the step for the ready pod at an index, or a wait that says what forbids it.
func (p planner) take(index int, s step) *step {
	pod := p.slots[index]
	if blocker := p.awaited(0, len(p.slots), pod); blocker != "" {
		return new(waitFor(blocker))
	}
	if len(p.surplus) > 0 {
		return new(waitFor("pod " + p.surplus[0].Name + " to be scaled away"))
	}
	if handedOver := p.highestHealthy(max(p.boundary, p.opening.Partition), len(p.slots)); handedOver >= 0 {
		return new(waitFor("the StatefulSet controller to replace pod " + p.slots[handedOver].Name))
	}
	ready := p.count(func(other *workload.Pod) bool { return other.Ready && other.Revision == pod.Revision })
	if objection := p.budgets.Objection(pod, p.goal, ready); objection != "" {
		return &step{verb: wait, message: objection}
	}
	s.pod, s.message = pod, "replacing pod "+pod.Name
	return &s
}

func (p planner) restart() *step {
	highest := -1
	for index := range p.slots {
		// A pod that is kept off its revision would come back on another.
		if pod := p.running(index); pod != nil && pod.DueForRestart(p.goal) && pod.Revision == p.wanted(index) {
			if !pod.Ready {
				return &step{verb: remove, pod: pod, message: "restarting pod " + pod.Name}
			}
			highest = index
		}
	}
	if highest < 0 {
		return nil
	}
	return p.take(highest, step{verb: remove})
}
