package daemonset

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/workload"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin/builtin/internal/preflight"
)

// planChecked is the plan, less the taking of any ready pod whose replacement could not start.
func planChecked(call *workload.Call, seen observation, budgets workload.Budgets) (moves []move, proposed []resourceplugin.Proposal, waitingFor string, err error) {
	p := newPlanner(call, seen, budgets)
	moves, proposed, waitingFor = p.plan()
	verdict, err := preflight.Check(call, preflight.Plan{
		Kind: "DaemonSet", Selector: seen.selector(), History: seen.history, Budgets: budgets, Diversion: seen.diversion,
		Takes: p.takes(moves, proposed), AtOnce: p.maxUnavailable, Build: seen.replacementOf, Upcoming: p.goingForward,
	})
	if err != nil || verdict.Reason == "" {
		return moves, proposed, waitingFor, err
	}
	// The confirmation plans again, and must do so for the same goal.
	call.Goal = new(verdict.Narrow(*call.Goal))
	moves, proposed, waitingFor = newPlanner(call, seen, budgets).plan()
	moves = slices.DeleteFunc(moves, func(next move) bool { return next.remove && verdict.Keeps(next.target.pod.Name) })
	if proposed = verdict.Proposed(proposed); waitingFor != "" && len(moves) == 0 && len(proposed) == 0 {
		waitingFor = verdict.Reason
	}
	return moves, proposed, waitingFor, nil
}

// takes lists the ready pods that a plan takes or proposes. The moves of a plan with a proposal are among those.
func (p planner) takes(moves []move, proposed []resourceplugin.Proposal) (takes []preflight.Take) {
	for _, proposal := range proposed {
		i := slices.IndexFunc(p.nodes, func(n *nodeState) bool { return n.pod != nil && n.pod.Name == proposal.Unit })
		takes = append(takes, preflight.Take{Pod: p.nodes[i].pod, Revision: proposal.Revision})
	}
	for _, next := range moves {
		if next.takesReadyPod() && len(proposed) == 0 {
			takes = append(takes, preflight.Take{Pod: next.target.pod, Revision: p.comesBackOn(next)})
		}
	}
	return takes
}

// goingForward lists, in their order, the pods that the goal moves to the new revision and whose nodes can pull.
func (p planner) goingForward() (pods []*workload.Pod) {
	for i, toNew := range p.chooseNewNodes() {
		n := p.nodes[i]
		if canPull := n.schedulable && n.readyStatus == corev1.ConditionTrue; toNew && canPull && n.pod != nil && n.pod.Revision != p.goal.NewRevision {
			pods = append(pods, n.pod)
		}
	}
	return pods
}

// replacementOf builds the pod that would follow the old one on its node.
func (o observation) replacementOf(old *workload.Pod, revision string, template *corev1.PodTemplateSpec) *corev1.Pod {
	i := slices.IndexFunc(o.nodes, func(n *nodeState) bool { return n.pod == old })
	return podMaker{set: o.held.Object, node: o.nodes[i].node, hash: revision, template: template}.ungated(old.UID)
}
