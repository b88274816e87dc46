package daemonset

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/workload"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
)

// movesPerCall keeps a call short on a large fleet.
const movesPerCall = 20

// move is what to do on one node.
type move struct {
	slot *slot
	// remove takes the node's pod. The DaemonSet controller replaces it from the template, unless
	// putStable gets a pod of the stable revision there first.
	remove, putStable bool
}

func (m move) sameAs(other move) bool {
	return m.slot.node.Name == other.slot.node.Name && m.remove == other.remove && m.putStable == other.putStable &&
		(!m.remove || (m.slot.pod.UID == other.slot.pod.UID && m.slot.pod.Ready == other.slot.pod.Ready))
}

// planner chooses the next moves. It has no client and changes nothing.
type planner struct {
	// slots are in the order that nodes are taken.
	slots          []*slot
	goal           resourceplugin.Goal
	maxUnavailable int
	budgets        workload.Budgets
	// oneWay forbids putting a node back on the stable revision.
	oneWay bool
}

// plan returns the next moves, and what is being waited for. That is empty once the goal holds.
func (p planner) plan() ([]move, string) {
	var moves, disruptive []move
	var awaited *slot
	pending := map[*slot]bool{}
	for i, forward := range p.forwardSlots() {
		s := p.slots[i]
		next, unfinished := p.nextFor(s, forward)
		if next.remove && s.pod.Ready {
			disruptive = append(disruptive, next)
		} else if next.slot != nil {
			moves = append(moves, next)
		}
		if unfinished && !p.isStray(s, forward) {
			awaited = likelierCause(awaited, s)
			if next.slot != nil {
				pending[s] = true
			}
		}
	}
	affordable, objection := p.withinBudget(disruptive, movesPerCall-len(moves))
	moves = append(moves[:min(len(moves), movesPerCall)], affordable...)

	isPending := func(next move) bool { return pending[next.slot] }
	if i := slices.IndexFunc(moves, isPending); i >= 0 {
		return moves, "replacing the pod on node " + moves[i].slot.node.Name
	}
	switch {
	case awaited == nil:
		return moves, ""
	case objection != "" && slices.ContainsFunc(disruptive, isPending):
		return moves, objection
	}
	return moves, "waiting for " + awaited.awaited()
}

// isStray reports whether a node has lately joined beyond the step. It is put back on the stable revision, but the
// step does not wait for that, since in a growing cluster there is always another.
func (p planner) isStray(s *slot, forward bool) bool {
	inStep := p.goal.NewUnits > 0 && p.goal.StableRevision != p.goal.NewRevision
	return inStep && !forward && (s.joining || (s.young && s.health == corev1.ConditionTrue))
}

// likelierCause picks the node to name for a wait: the first, unless a later one is down.
func likelierCause(first, later *slot) *slot {
	if first == nil || (first.health == corev1.ConditionTrue && later.health != corev1.ConditionTrue) {
		return later
	}
	return first
}

// withinBudget returns up to limit of the moves that take a ready pod, and what keeps the next from being made.
func (p planner) withinBudget(candidates []move, limit int) (moves []move, objection string) {
	if len(candidates) == 0 {
		return nil, ""
	}
	unavailable, ready := 0, map[string]int{}
	var cause *slot
	for _, s := range p.slots {
		if !s.joining && !s.available() {
			unavailable, cause = unavailable+1, likelierCause(cause, s)
		}
		if s.pod != nil && s.pod.Ready {
			ready[s.pod.Revision]++
		}
	}
	for _, next := range candidates {
		// A pod within minReadySeconds has been counted already.
		pod, others := next.slot.pod, unavailable
		if !pod.Available && !next.slot.joining {
			others--
		}
		if len(moves) >= limit {
			break
		}
		if others >= p.maxUnavailable {
			if objection == "" && cause != nil {
				objection = "waiting for " + cause.awaited()
			}
			continue
		}
		if reason := p.budgets.Objection(pod, p.goal, ready[pod.Revision]); reason != "" {
			objection = cmp.Or(objection, reason+" on node "+next.slot.node.Name)
			continue
		}
		moves, unavailable = append(moves, next), others+1
		ready[pod.Revision]--
	}
	return moves, objection
}

// forwardSlots marks the nodes that belong on the new revision. Those that have it, or are about to get it
// from the DaemonSet controller, count first, so that as few pods as possible are disturbed.
func (p planner) forwardSlots() []bool {
	if atRest := p.goal.StableRevision == p.goal.NewRevision; atRest || (p.goal.StableUnits == 0 && p.goal.NewUnits > 0) {
		return slices.Repeat([]bool{!atRest}, len(p.slots))
	}
	const (
		cannotGoBack = iota
		updated
		vacant
		onAbandoned
		onStable
		tiers
	)
	var byTier [tiers][]int
	var joining []int
	for i, s := range p.slots {
		tier := onStable
		switch onNew := s.pod != nil && s.pod.Revision == p.goal.NewRevision; {
		case s.joining:
			joining = append(joining, i)
			continue
		case p.isStuckOnNew(s):
			tier = cannotGoBack
		case onNew:
			tier = updated
		case s.pod == nil:
			tier = vacant
		case s.pod.Revision != p.goal.StableRevision:
			tier = onAbandoned
		}
		byTier[tier] = append(byTier[tier], i)
	}
	room := int(p.goal.NewUnits)
	if len(byTier[cannotGoBack])+len(byTier[updated]) > room {
		// The strays are the youngest.
		slices.SortStableFunc(byTier[updated], func(a, b int) int {
			return p.slots[a].pod.CreationTimestamp.Compare(p.slots[b].pod.CreationTimestamp.Time)
		})
	}
	forward := make([]bool, len(p.slots))
	for tier, indexes := range byTier {
		for _, i := range indexes {
			forward[i] = room > 0 || tier == cannotGoBack
			room--
		}
	}
	p.markJoining(forward, joining)
	return forward
}

func (p planner) isStuckOnNew(s *slot) bool {
	return !s.stableFits || (p.oneWay && s.pod != nil && s.pod.Revision == p.goal.NewRevision)
}

// markJoining lets the step's share of the joining nodes, oldest first, go on starting the new revision. They
// count once their pods are available, so a step never depends on a node that may be gone before then.
func (p planner) markJoining(forward []bool, joining []int) {
	slices.SortStableFunc(joining, func(a, b int) int {
		return p.slots[a].node.CreationTimestamp.Compare(p.slots[b].node.CreationTimestamp.Time)
	})
	total := max(int(p.goal.NewUnits+p.goal.StableUnits), 1)
	room := (len(joining)*int(p.goal.NewUnits) + total - 1) / total
	for _, i := range joining {
		s := p.slots[i]
		headedForNew := s.pod == nil || s.pod.Revision == p.goal.NewRevision
		if forward[i] = p.isStuckOnNew(s) || (headedForNew && room > 0); forward[i] {
			room--
		}
	}
}

// nextFor returns the move that a node needs, if any, and whether the goal has to wait for the node.
func (p planner) nextFor(s *slot, forward bool) (move, bool) {
	atRest := p.goal.StableRevision == p.goal.NewRevision
	wanted := p.goal.StableRevision
	if forward {
		wanted = p.goal.NewRevision
	}
	// At rest the template is the stable revision, so the DaemonSet controller makes the right pod where it can.
	ownPod := !forward && (!atRest || !s.schedulable)
	// A step waits for its own pods. A rollback, a restart and a Rollout at rest wait for all.
	mustBeAvailable := forward || p.goal.NewUnits == 0 || atRest || p.goal.RestartAt != nil
	pending := !s.available() && mustBeAvailable && !s.joining

	switch {
	case s.crowded || s.health == corev1.ConditionUnknown:
		return move{}, true
	case s.pod == nil && s.leaving != nil && ownPod && (!p.oneWay || s.leaving.Revision == wanted):
		return move{slot: s, putStable: true}, true
	case s.pod == nil:
		return move{}, pending || (!s.joining && !forward)
	case s.pod.Revision != wanted && !forward && p.oneWay:
		return move{}, false
	case s.pod.Revision == wanted && !s.pod.DueForRestart(p.goal):
		return move{}, pending || (isGated(s.pod) && !s.joining)
	case p.goal.Paused || (forward && !s.schedulable) || s.leaving != nil:
		return move{}, true
	case ownPod && s.binding:
		// Until it is bound it would vanish too fast for its place to be taken.
		return move{}, !s.joining
	}
	return move{slot: s, remove: true, putStable: ownPod}, true
}

func (s *slot) awaited() string {
	switch {
	case s.health == corev1.ConditionUnknown:
		return fmt.Sprintf("node %s, which is unreachable, to return or be deleted", s.node.Name)
	case s.health != corev1.ConditionTrue:
		return fmt.Sprintf("node %s, which is NotReady, to recover", s.node.Name)
	case s.leaving != nil:
		return s.leaving.Awaited() + " on node " + s.node.Name
	case s.pod == nil:
		return "a pod to be created on node " + s.node.Name
	case s.pod.Available:
		return fmt.Sprintf("pod %s to be replaced on node %s", s.pod.Name, s.node.Name)
	}
	return s.pod.Awaited() + " on node " + s.node.Name
}
