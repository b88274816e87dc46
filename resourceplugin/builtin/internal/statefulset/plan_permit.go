// With a permit, pods move in the order that the controller asks for, which a partition cannot express. So the
// partition stays closed, and a pod is moved by pinning the revision that it belongs on and then removing it.
//
// Every pod that is lost comes back on the pinned revision. So the pin points forward only from the moment that a pod
// is permitted, or found broken, until its replacement exists. It goes back early if a pod is lost that must not follow.

package statefulset

import "github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"

// rulesUnderPermit also returns the proposal.
func (p planner) rulesUnderPermit() (rules []func() *move, proposed []resourceplugin.Proposal) {
	resting := p.restingPin()
	turn := p.shared.NextTurn(p.shared.Candidates(resting))
	next, pin := turn.Next, p.shared.ComeBackOn(turn.Next, resting)
	removal := func() *move {
		if next == nil || next.Destination != pin {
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
		func() *move {
			if turn.Message == "" {
				return nil
			}
			return &move{action: wait, message: turn.Message, recheck: turn.Recheck}
		},
	}, turn.Proposed
}

// restingPin is the pin between moves.
func (p planner) restingPin() string {
	switch {
	case p.oneWay:
		return p.newestRunBelow(p.strategy.Partition)
	case p.shared.AllAreNew() && p.current == p.template:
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
