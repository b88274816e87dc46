package daemonset

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/plugins/workload"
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
	forward := p.forwardSlots()
	unavailable, ready := 0, map[string]int{}
	var firstUnavailable *slot
	for _, s := range p.slots {
		if !s.joining && !s.available() {
			if unavailable++; firstUnavailable == nil || s.health != corev1.ConditionTrue {
				firstUnavailable = s
			}
		}
		if s.pod != nil && s.pod.Ready {
			ready[s.pod.Revision]++
		}
	}

	var moves []move
	var healthy []move
	var awaited string
	for i, s := range p.slots {
		next, pending := p.nextFor(s, forward[i])
		switch {
		case next.remove && s.pod.Ready:
			healthy = append(healthy, next)
		case next.slot != nil:
			moves = append(moves, next)
		}
		if pending && (awaited == "" || s.health != corev1.ConditionTrue) {
			awaited = "waiting for " + s.awaited()
		}
	}

	var objection string
	for _, next := range healthy {
		pod, others := next.slot.pod, unavailable
		if !pod.Available && !next.slot.joining {
			others--
		}
		if others >= p.maxUnavailable || len(moves) >= movesPerCall {
			break
		}
		if reason := p.budgets.Objection(pod, p.goal, ready[pod.Revision]); reason != "" {
			objection = reason + " on node " + next.slot.node.Name
			continue
		}
		moves = append(moves, next)
		unavailable = others + 1
		ready[pod.Revision]--
	}

	switch {
	case len(moves) > 0:
		return moves[:min(len(moves), movesPerCall)], "replacing the pod on node " + moves[0].slot.node.Name
	case objection != "":
		return nil, objection
	case len(healthy) > 0 && firstUnavailable != nil:
		return nil, "waiting for " + firstUnavailable.awaited()
	}
	return nil, awaited
}

// forwardSlots marks the nodes that belong on the new revision. Those that have it, or are about to get it
// from the DaemonSet controller, count first, so that as few pods as possible are disturbed.
func (p planner) forwardSlots() []bool {
	forward := make([]bool, len(p.slots))
	if p.goal.StableRevision == p.goal.NewRevision {
		return forward
	}
	const (
		cannotGoBack = iota
		updated
		vacant
		joining
		onAbandoned
		onStable
		tiers
	)
	var byTier [tiers][]int
	for i, s := range p.slots {
		tier := onStable
		switch onNew := s.pod != nil && s.pod.Revision == p.goal.NewRevision; {
		case !s.stableFits || (onNew && p.oneWay):
			tier = cannotGoBack
		case s.joining && (s.pod == nil || onNew):
			tier = joining
		case s.joining:
			// It has just been put on the stable revision, and is not part of the total yet.
			continue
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
	everyNode := p.goal.StableUnits == 0 && p.goal.NewUnits > 0
	for tier, indexes := range byTier {
		for _, i := range indexes {
			forward[i] = room > 0 || tier == cannotGoBack || everyNode
			room--
		}
	}
	return forward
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
	pending := !s.available() && mustBeAvailable && (!s.joining || (forward && p.goal.StableUnits > 0))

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
	case ownPod && s.pod.Spec.NodeName == "" && s.pod.Status.Reason != corev1.PodReasonUnschedulable:
		// It is about to be bound, and until then would vanish too fast for its place to be taken.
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
