// With a permit, pods move in the order that the controller asks for, which a partition cannot express. So the
// partition stays closed, and a pod is moved by pinning the revision that it belongs on and then removing it.
//
// Every pod that is lost comes back on the pinned revision. So the pin points forward only from the moment that a pod
// is permitted, or found broken, until its replacement exists. It goes back early if a pod is lost that must not follow.

package statefulset

import (
	"cmp"
	"slices"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/workload"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
)

// candidate is a running pod that has to be removed, with the revision that it is to come back on.
type candidate struct {
	*workload.Pod
	index       int
	destination string
}

// rulesUnderPermit also returns the proposal.
func (p planner) rulesUnderPermit() (rules []func() *move, proposed []resourceplugin.Proposal) {
	candidates := p.candidates()
	batch, waiting := p.nextBatch(candidates)
	for _, member := range batch {
		proposed = append(proposed, resourceplugin.Proposal{Unit: member.Name, Revision: member.destination})
	}
	next, untilBroken := p.nextBroken(candidates)
	if i := slices.IndexFunc(batch, func(member candidate) bool { return p.goal.Permit.Allows(member.Name) }); next == nil && i >= 0 {
		next = &batch[i]
	}
	pin := p.pinFor(next)
	removal := func() *move {
		if next == nil || next.destination != pin {
			return nil
		}
		return &move{action: removePod, pod: next.Pod, message: "replacing pod " + next.Name}
	}
	return []func() *move{
		p.undoRelabel,
		p.leaveOnDelete,
		func() *move { return p.keepClosed(pin) },
		func() *move { return p.keepPinAt(pin, removal) },
		func() *move {
			if p.current != pin {
				return nil
			}
			return removal()
		},
		func() *move { return cmp.Or(untilBroken, waiting) },
	}, proposed
}

// candidates lists the pods that have to go, in the order in which they should.
func (p planner) candidates() (candidates []candidate) {
	if p.goal.Paused {
		return nil
	}
	restingPin := p.restingPin()
	for index := range slices.Backward(p.pods) {
		switch pod := p.running(index); {
		case p.toReplace(index) != nil:
			candidates = append(candidates, candidate{pod, index, p.wantedRevision(index)})
		case pod == nil || !p.isDueForRestart(pod):
		// A restart changes no pod's revision, so a pod that a one-way pin has passed is left.
		case !p.oneWay || pod.Revision == restingPin:
			candidates = append(candidates, candidate{pod, index, pod.Revision})
		}
	}
	// Pods may be due in both directions, as after a second template change. Forward then goes first.
	direction := func(c candidate) int {
		if c.destination == p.template && c.Revision != p.template {
			return 0
		}
		return 1
	}
	slices.SortStableFunc(candidates, func(a, b candidate) int { return cmp.Or(p.rank(a.index)-p.rank(b.index), direction(a)-direction(b)) })
	return candidates
}

// nextBatch returns the ready pods that could be taken together, and the wait that applies until one is.
func (p planner) nextBatch(candidates []candidate) (batch []candidate, waiting *move) {
	ready := slices.DeleteFunc(slices.Clone(candidates), func(c candidate) bool { return !c.Ready })
	empty := workload.NewBatch(p.goal, p.budgets, p.pods)
	othersMustMove := slices.ContainsFunc(ready, func(c candidate) bool { return empty.GoesBeforeTheLast(c.Pod) })
	var taken []*workload.Pod
	for _, next := range ready {
		isFull := len(batch) >= min(max(p.maxUnavailable, 1), workload.MostProposed)
		needsAnotherPin := len(batch) > 0 && next.destination != batch[0].destination
		if isFull || needsAnotherPin || (othersMustMove && p.rank(next.index) > 0) {
			continue
		}
		if forbidden := p.reasonToKeep(next.Pod, taken); forbidden != nil {
			waiting = cmp.Or(waiting, forbidden)
			continue
		}
		batch, taken = append(batch, next), append(taken, next.Pod)
	}
	if len(batch) > 0 {
		waiting = &move{action: wait, message: workload.AwaitingPermit(batch[0].Name)}
	}
	return batch, waiting
}

// nextBroken returns the unready pod to remove, which needs no permit. If only time is lacking, it returns that wait.
func (p planner) nextBroken(candidates []candidate) (next *candidate, waiting *move) {
	broken := slices.DeleteFunc(slices.Clone(candidates), func(c candidate) bool { return c.Ready })
	slices.SortFunc(broken, func(a, b candidate) int { return a.index - b.index })
	if i := slices.IndexFunc(broken, func(c candidate) bool { return c.destination == p.stable }); i >= 0 {
		return &broken[i], nil
	}
	for _, pod := range broken {
		due, remaining := p.dueOutOfTurn(pod.index)
		if isRestart := pod.Revision == pod.destination; due || isRestart {
			return &pod, nil
		}
		if remaining > 0 && (waiting == nil || remaining < waiting.recheck) {
			waiting = &move{action: wait, message: "waiting for " + pod.WaitingFor(), recheck: remaining}
		}
	}
	return nil, waiting
}

// pinFor is the revision that suits the next removal, if there is one, and the pods that are about to be created.
func (p planner) pinFor(next *candidate) string {
	gone, comingBackNew := 0, 0
	for index := range p.pods {
		if p.running(index) != nil || !p.canBeCreated(index) {
			continue
		}
		if gone++; p.belongsOnNew(index) && (p.current == p.template || (p.pods[index] != nil && p.pods[index].Revision == p.template)) {
			comingBackNew++
		}
	}
	limit := max(p.maxUnavailable, 1)
	brokenGoesBack := next != nil && !next.Ready && next.destination != p.template
	goesForward := next != nil && next.destination == p.template
	if mayPointForward := gone == comingBackNew && gone <= limit && !brokenGoesBack; mayPointForward && (gone > 0 || goesForward) {
		return p.template
	}
	return p.restingPin()
}

// restingPin is the pin between moves.
func (p planner) restingPin() string {
	allAreNew := p.firstNew == 0 && p.count(func(pod *workload.Pod) bool { return pod.Revision != p.template }) == 0
	switch {
	case p.oneWay:
		return p.newestRunBelow(p.strategy.Partition)
	case allAreNew && p.current == p.template:
		return p.template
	}
	return p.stable
}

// keepClosed is the rule for a partition that was opened before the goal had a permit, or that the set has outgrown.
func (p planner) keepClosed(pin string) *move {
	size := len(p.pods)
	switch {
	case p.strategy == closed:
		return nil
	case !p.oneWay:
		return &move{action: setStrategy, strategy: closed, message: "closing the partition"}
	case p.strategy.Partition < size, p.current == p.template && pin == p.template:
		return p.raiseTo(size)
	}
	return nil
}
