// The planner is a pure function from the nodes and a goal to the moves to make next. It works in three passes:
//
//  1. chooseNewNodes decides which nodes belong on the new revision. The rest belong on the stable one.
//  2. nextFor finds the move that each node needs, and whether the goal has to wait for that node.
//  3. withinBudget keeps as many of the moves that take a ready pod as maxUnavailable and the disruption
//     budgets allow. The other moves cost no availability, so only the size of a batch limits them.
//
// If the goal has a permit, what is left of the moves that take a ready pod is a proposal, and only the permitted are made.
//
// The choice by tier, the limits and the proposal are those of every plugin, in package planning.
//
// A node goes forward when its pod is removed, since the DaemonSet controller creates every pod from the template.
// Going back takes a pod of our own making: see swap.go.

package daemonset

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/planning"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/workload"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin/builtin/internal/restore"
)

// move is what to do on one node.
type move struct {
	target *nodeState
	// remove takes the node's pod. The DaemonSet controller replaces it from the template, unless
	// createStable gets a pod of the stable revision there first.
	remove, createStable bool
}

func (m move) takesReadyPod() bool { return m.remove && m.target.pod.Ready }

func (m move) sameAs(other move) bool {
	return m.target.node.Name == other.target.node.Name && m.remove == other.remove && m.createStable == other.createStable &&
		(!m.remove || m.target.pod.SameAs(other.target.pod))
}

// planner is the input of the plan. It has no client, and no method changes it.
type planner struct {
	// nodes are in the order that they are taken.
	nodes          []*nodeState
	goal           resourceplugin.Goal
	maxUnavailable int
	budgets        workload.Budgets
	// oneWay forbids putting a node back on the stable revision.
	oneWay    bool
	diversion restore.Diversion
}

// plan returns the next moves and the proposal, and what is being waited for. That is empty once the goal is met.
func (p planner) plan() (moves []move, proposed []resourceplugin.Proposal, waitingFor string) {
	var disruptive []planning.Candidate
	byNode := make([]move, len(p.nodes))
	var blocking *nodeState
	// pending has the nodes that have a move which the goal waits for.
	pending := map[*nodeState]bool{}
	batchSize := api.BatchSize(len(p.nodes))
	for i, toNew := range p.chooseNewNodes() {
		n := p.nodes[i]
		next, unfinished := p.nextFor(n, toNew)
		if next.createStable {
			// The node has no running pod until the next call lifts the stable one's gate.
			batchSize = api.SmallestBatch
		}
		if next.takesReadyPod() {
			byNode[i], disruptive = next, append(disruptive, planning.Candidate{Pod: n.pod, Index: i, Destination: p.comesBackOn(next)})
		} else if next.target != nil {
			moves = append(moves, next)
		}
		if unfinished && !p.isLateJoiner(n, toNew) {
			blocking = nodeToName(blocking, n)
			if next.target != nil {
				pending[n] = true
			}
		}
	}
	affordable, reason := p.withinBudget(disruptive, batchSize-len(moves))
	moves = moves[:min(len(moves), batchSize)]
	proposed, permitted, awaitingPermit := planning.Propose(affordable, p.goal.Permit)
	for _, next := range permitted {
		moves = append(moves, byNode[next.Index])
	}
	reason = cmp.Or(awaitingPermit, reason)

	isPending := func(next move) bool { return pending[next.target] }
	if i := slices.IndexFunc(moves, isPending); i >= 0 {
		return moves, proposed, "replacing the pod on node " + moves[i].target.node.Name
	}
	switch {
	case blocking == nil:
		return moves, proposed, ""
	case reason != "" && slices.ContainsFunc(disruptive, func(next planning.Candidate) bool { return pending[p.nodes[next.Index]] }):
		return moves, proposed, reason
	}
	return moves, proposed, "waiting for " + blocking.waitingFor()
}

func (p planner) comesBackOn(next move) string {
	if next.createStable {
		return p.goal.StableRevision
	}
	return p.goal.NewRevision
}

// rank is the place that a permit gives the node's pod: negative to go first, and positive to go last.
func (n *nodeState) rank(permit *resourceplugin.Permit) int {
	if n.pod == nil {
		return 0
	}
	return permit.Rank(n.pod.Name)
}

// isLateJoiner reports whether a node was recently added and is not among the step's nodes. It is put back on the
// stable revision, but the step does not wait for that, since in a growing cluster there is always another.
func (p planner) isLateJoiner(n *nodeState, toNew bool) bool {
	inStep := p.goal.NewUnits > 0 && p.goal.StableRevision != p.goal.NewRevision
	return inStep && !toNew && (n.joining || (n.recentlyAdded && n.readyStatus == corev1.ConditionTrue))
}

// nodeToName picks the node to name for a wait: the first, unless a later one is down.
func nodeToName(first, later *nodeState) *nodeState {
	if first == nil || (first.readyStatus == corev1.ConditionTrue && later.readyStatus != corev1.ConditionTrue) {
		return later
	}
	return first
}

// withinBudget returns up to limit of the ready pods that are to be taken, and what keeps the next from being.
func (p planner) withinBudget(candidates []planning.Candidate, limit int) (batch []planning.Candidate, reason string) {
	if len(candidates) == 0 {
		return nil, ""
	}
	limits := planning.Limits{
		Goal: p.goal, Budgets: p.budgets, Units: make(planning.Units, len(p.nodes)), MaxUnavailable: p.maxUnavailable, Most: limit,
		IsExempt: func(i int) bool { return p.nodes[i].joining },
	}
	var cause *nodeState
	for i, n := range p.nodes {
		if limits.Units[i] = n.pod; !n.joining && !n.available() {
			limits.Down, cause = limits.Down+1, nodeToName(cause, n)
		}
	}
	batch, refused := limits.Batch(candidates)
	switch {
	case refused != nil && refused.Message != "":
		reason = refused.Message + " on node " + p.nodes[refused.Index].node.Name
	case refused != nil && cause != nil:
		reason = "waiting for " + cause.waitingFor()
	}
	return batch, reason
}

// chooseNewNodes marks the nodes that belong on the new revision. Those that have it, or are about to get it
// from the DaemonSet controller, count first, so that as few pods as possible are disturbed.
func (p planner) chooseNewNodes() []bool {
	atRest, allNew := p.goal.StableRevision == p.goal.NewRevision, p.goal.StableUnits == 0 && p.goal.NewUnits > 0
	if atRest || allNew {
		toNew := make([]bool, len(p.nodes))
		for i, n := range p.nodes {
			toNew[i] = !atRest && p.canBeNew(n)
		}
		return toNew
	}
	claims := make([]planning.Claim, 0, len(p.nodes))
	var joining []int
	for i, n := range p.nodes {
		tier, rank := planning.OnStable, n.rank(p.goal.Permit)
		switch onNew := n.pod != nil && n.pod.Revision == p.goal.NewRevision; {
		case !p.canBeNew(n):
			continue
		case n.joining:
			joining = append(joining, i)
			continue
		case p.isStuckOnNew(n):
			tier = planning.CannotGoBack
		case onNew:
			tier = planning.Updated
		case n.pod == nil:
			tier = planning.ComingBackNew
		case p.oneWay && !n.pod.Ready && n.pod.Revision != p.goal.StableRevision:
			tier = planning.BrokenForGood
		case rank > 0:
			tier = planning.GoesLast
		case n.pod.Revision != p.goal.StableRevision:
			tier = planning.OnAbandoned
		}
		claims = append(claims, planning.Claim{Index: i, Tier: tier, Rank: rank, Unit: n.pod})
	}
	toNew := planning.Choose(len(p.nodes), int(p.goal.NewUnits), claims)
	p.chooseJoiningNodes(toNew, joining)
	return toNew
}

// canBeNew is false for a node where the DaemonSet controller would create no pod, unless it has the new revision.
func (p planner) canBeNew(n *nodeState) bool {
	pod := cmp.Or(n.pod, n.terminating)
	return n.schedulable || !n.stableFits || (pod != nil && pod.Revision == p.goal.NewRevision)
}

// isStuckOnNew reports whether a node cannot or must not get a stable pod.
func (p planner) isStuckOnNew(n *nodeState) bool {
	return !n.stableFits || (p.oneWay && n.pod != nil && n.pod.Revision == p.goal.NewRevision)
}

// chooseJoiningNodes lets the step's share of the joining nodes, oldest first, go on starting the new revision. They
// count once their pods are available, so a step never depends on a node that may be gone before then.
func (p planner) chooseJoiningNodes(toNew []bool, joining []int) {
	slices.SortStableFunc(joining, func(a, b int) int {
		return p.nodes[a].node.CreationTimestamp.Compare(p.nodes[b].node.CreationTimestamp.Time)
	})
	total := max(int(p.goal.NewUnits+p.goal.StableUnits), 1)
	room := (len(joining)*int(p.goal.NewUnits) + total - 1) / total
	for _, i := range joining {
		n := p.nodes[i]
		headedForNew := n.pod == nil || n.pod.Revision == p.goal.NewRevision
		toNew[i] = p.isStuckOnNew(n) || (headedForNew && room > 0)
		if toNew[i] {
			room--
		}
	}
}

// nextFor returns the move that a node needs, if any, and whether the goal has to wait for the node.
func (p planner) nextFor(n *nodeState, toNew bool) (move, bool) {
	atRest := p.goal.StableRevision == p.goal.NewRevision
	wanted := p.goal.StableRevision
	if toNew {
		wanted = p.goal.NewRevision
	}
	// At rest the template is the stable revision, so the DaemonSet controller makes the right pod where it can,
	// unless that is to read copies of its configuration.
	needsOurPod := !toNew && (!atRest || !n.schedulable || p.diversion.IsOn())
	// A step waits for its own pods. A rollback, a restart and a Rollout at rest wait for all.
	mustBeAvailable := toNew || p.goal.NewUnits == 0 || atRest || p.goal.RestartAt != nil
	pending := !n.available() && mustBeAvailable && !n.joining
	// Nothing says what a node with no pod at all has run, so a one-way update must assume the new revision.
	ranOnlyStable := n.terminating != nil && n.terminating.Revision == wanted
	canFillVacancy := n.pod == nil && needsOurPod && !n.firstPodDue && (!p.oneWay || ranOnlyStable)
	// A pod that is removed from such a node would not come back.
	irreplaceable := toNew && !n.schedulable
	cannotTakeNow := p.goal.Paused || irreplaceable || n.terminating != nil

	switch {
	case n.hasSecondPod || n.readyStatus == corev1.ConditionUnknown:
		// Only the DaemonSet controller, or the node's return, can change anything here.
		return move{}, true
	case canFillVacancy:
		return move{target: n, createStable: true}, true
	case n.pod == nil:
		// The DaemonSet controller is about to create a pod, and on a stable node that pod may have to go back.
		return move{}, pending || (!n.joining && !toNew)
	case n.pod.Revision != wanted && !toNew && p.oneWay:
		// Going back is forbidden, so the pod stays as it is.
		return move{}, false
	case n.pod.Revision == wanted && (irreplaceable || !p.isDueForRestart(n.pod)):
		// The node has the right pod.
		return move{}, pending || (isGated(n.pod) && !n.joining)
	case cannotTakeNow:
		return move{}, true
	case needsOurPod && n.binding:
		// An unbound pod vanishes as soon as it is deleted, which leaves no time for the swap.
		return move{}, !n.joining
	}
	return move{target: n, remove: true, createStable: needsOurPod}, true
}

func (p planner) isDueForRestart(pod *workload.Pod) bool {
	return pod.DueForRestart(p.goal) || p.diversion.NeedsRestart(pod)
}

// waitingFor completes "waiting for ..." for a node that is not where the goal wants it.
func (n *nodeState) waitingFor() string {
	switch {
	case n.readyStatus == corev1.ConditionUnknown:
		return fmt.Sprintf("node %s, which is unreachable, to return or be deleted", n.node.Name)
	case n.readyStatus != corev1.ConditionTrue:
		return fmt.Sprintf("node %s, which is NotReady, to recover", n.node.Name)
	case n.terminating != nil:
		return n.terminating.WaitingFor() + " on node " + n.node.Name
	case n.pod == nil && n.failed != nil:
		return fmt.Sprintf("a pod to stay on node %s, where pod %s has ended (%s)", n.node.Name, n.failed.Name, cmp.Or(n.failed.Status.Reason, string(n.failed.Status.Phase)))
	case n.pod == nil:
		return "a pod to be created on node " + n.node.Name
	case n.pod.Available:
		return fmt.Sprintf("pod %s to be replaced on node %s", n.pod.Name, n.node.Name)
	}
	return n.pod.WaitingFor() + " on node " + n.node.Name
}
