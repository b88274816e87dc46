package statefulset

import (
	"fmt"
	"slices"
	"time"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/plugins/workload"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
)

// brokenAfter is how long a pod must be unready before it is moved forward out of turn. Until then it may only
// be restarting, or waiting for an election.
const brokenAfter = 10 * time.Second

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

// lowestAhead is where the run of pods begins, at the top of the set, that a closed hold would downgrade.
func (p planner) lowestAhead() int {
	lowest := len(p.slots)
	for index, pod := range slices.Backward(p.slots) {
		if pod != nil && !p.isAhead(pod, p.goal.StableRevision) {
			break
		} else if pod != nil {
			lowest = index
		}
	}
	return lowest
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

// widest is the lowest partition that exposes no healthy pod to the StatefulSet controller.
func (p planner) widest() opening {
	size := len(p.slots)
	partition := max(p.boundary, p.highestHealthy(p.boundary, size)+1)
	// Once the new revision is the current one, every pod comes back on it with the hold closed.
	if partition >= size || (partition == 0 && p.current == p.goal.NewRevision) {
		return closed
	}
	return opening{Partition: partition}
}

// openable is how far the partition may be lowered now: to widest, but not past a pod that is spared.
func (p planner) openable() opening {
	widest := p.widest()
	for index := min(p.opening.Partition, len(p.slots)) - 1; index >= widest.Partition; index-- {
		if spared, _ := p.spared(index); spared && index+1 == len(p.slots) {
			return closed
		} else if spared {
			return opening{Partition: index + 1}
		}
	}
	return widest
}

// spared reports whether a stable pod that is down should come back as it was, and for how long if only time
// decides. Otherwise a broken new revision would take over every pod that stumbles.
func (p planner) spared(index int) (bool, time.Duration) {
	pod := p.slots[index]
	if (pod == nil && p.oneWay) || (pod != nil && pod.Revision != p.goal.StableRevision) {
		return false, 0
	}
	gone := p.running(index) == nil
	if p.count(func(other *workload.Pod) bool {
		return other.Revision == p.goal.NewRevision && !other.Ready && (gone || !pod.Since.Before(other.CreationTimestamp.Time))
	}) > 0 {
		return true, 0
	}
	if gone || p.awaited(0, len(p.slots), pod) == "" {
		return false, 0
	}
	remaining := p.untilBroken(pod)
	return remaining > 0, remaining
}

func (p planner) untilBroken(pod *workload.Pod) time.Duration {
	return max(brokenAfter-p.now.Sub(pod.Since), 0)
}

func (p planner) unmark() *step {
	for index := range p.slots {
		if pod := p.running(index); pod != nil && isMarked(pod, p.name) && (p.misplaced(index) == nil || p.goal.Paused) {
			return &step{verb: unmarkLeaving, pod: pod, message: "keeping pod " + pod.Name}
		}
	}
	return nil
}

// narrow raises the partition when it exposes more than the goal allows.
func (p planner) narrow() *step {
	widest, partition := p.widest(), p.opening.Partition
	// Pods that were scaled away may have left newer data in their volumes.
	if partition >= widest.Partition || (p.oneWay && partition >= len(p.slots)) {
		return nil
	}
	// The healthy pod that we have just handed to the StatefulSet controller stays handed over. So do the pods
	// of an earlier change if they must not be downgraded.
	if top := p.highestHealthy(p.boundary, len(p.slots)); partition >= p.boundary && top >= partition && !p.goal.Paused {
		if pod := p.slots[top]; p.budgets.Covering(pod) == nil && (top == partition || (p.oneWay && p.isAhead(pod, p.goal.StableRevision))) {
			return nil
		}
	}
	// A pod that is away must come back first.
	for index := partition; p.oneWay && index < min(widest.Partition, len(p.slots)); index++ {
		if p.running(index) == nil {
			return nil
		}
	}
	return &step{verb: reopen, opening: widest, message: "closing the partition"}
}

// pin makes sure that a pod below the partition comes back on the stable revision.
func (p planner) pin() *step {
	size := len(p.slots)
	if size == 0 || (p.current == p.goal.StableRevision && !p.aboutToAdvance()) {
		return nil
	}
	inUse := p.count(func(pod *workload.Pod) bool { return pod.Revision == p.current }) > 0
	if (inUse && (p.boundary == 0 || p.oneWay)) || (p.boundary == 0 && p.widest().Partition == 0) {
		return nil
	}
	pinned := &step{verb: pinStable, message: "making revision " + p.goal.StableRevision + " the StatefulSet's current one"}
	if p.goal.StableRevision == p.goal.NewRevision {
		return pinned
	}
	if p.count(func(pod *workload.Pod) bool { return pod.Label == p.updateLabel }) < size {
		if p.countedAsUpdated >= size {
			return new(waitFor("the StatefulSet controller to count its pods"))
		}
		return pinned
	}
	if p.goal.Paused || p.boundary == 0 || p.oneWay {
		return nil
	}
	first := p.replaceBroken()
	if first == nil {
		first = p.take(p.boundary-1, step{verb: remove})
	}
	if first.verb == remove {
		first.verb = markLeaving
	}
	return first
}

// aboutToAdvance reports whether the StatefulSet controller may see every pod updated and ready, and so make
// the new revision the current one.
func (p planner) aboutToAdvance() bool {
	size := len(p.slots)
	return p.goal.StableRevision != p.goal.NewRevision && p.count(func(pod *workload.Pod) bool {
		return pod.Ready && (pod.Label == p.updateLabel || (isMarked(pod, p.name) && p.countedAsUpdated >= size))
	}) == size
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
