package daemonset

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/podconfig"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/watch"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/workload"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin/builtin/internal/preflight"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin/builtin/internal/restore"
)

// model implements workload.Model, for the nodes that take part now. A joining node is left out, as it is of the total.
type model struct {
	observation
	// restored is kept from the planner, since the model's pods read no configuration.
	restored restore.Diversion
}

func (driver) Model(call *workload.Call, held heldSet, history *workload.History) (workload.Model, error) {
	allNodes, err := watch.Nodes.List(call.Ctx, call.Source, "", labels.Everything())
	if err != nil {
		return nil, err
	}
	seen, err := observePods(call, call.Source, observation{held: held, history: history, allNodes: allNodes, template: history.RevisionOf(&held.Object.Spec.Template)})
	if err != nil {
		return nil, err
	}
	report(call, seen)
	restored, err := followConfig(call, seen)
	if err != nil {
		return nil, err
	}
	m := &model{observation{held: held}, restored}
	for _, n := range seen.nodes {
		if !n.joining {
			m.nodes = append(m.nodes, n)
		}
	}
	return m, nil
}

func (m *model) Pods() (pods []*workload.Pod) {
	for _, n := range m.nodes {
		if n.pod != nil {
			pods = append(pods, n.pod)
		}
	}
	return pods
}

func (m *model) Pursue(r *workload.Rehearsal) {
	p := newPlanner(&r.Call, m.observation, r.Budgets)
	// Each round settles a node at least, so the limit only ends a planner that would go round in circles.
	for range 2 * (len(m.nodes) + 1) {
		p.budgets = r.Budgets
		moves, proposed, waitingFor := p.plan()
		r.Result.Proposed = proposed
		if len(moves) == 0 {
			if waitingFor != "" {
				r.Wait(waitingFor)
			}
			return
		}
		for _, next := range moves {
			if n := next.target; next.remove {
				// A pod that is not bound yet names its node only in its affinity.
				n.pod.Pod = boundTo(n.pod.Pod, n.node.Name)
				r.Take(n.pod, p.comesBackOn(next))
			} else {
				start(r, n, p.comesBackOn(next))
			}
		}
	}
	r.Wait("the planner does not come to rest")
}

func boundTo(pod *corev1.Pod, node string) *corev1.Pod {
	bound := *pod
	bound.Spec.NodeName = node
	return &bound
}

func start(r *workload.Rehearsal, n *nodeState, revision string) {
	n.pod, n.terminating = &workload.Pod{}, nil
	r.Start(n.pod, "", n.node.Name, revision)
}

func (m *model) ReplaceLeaving(r *workload.Rehearsal) (replaced bool) {
	for _, n := range m.nodes {
		if n.readyStatus != corev1.ConditionTrue || !r.IsLeaving(n.terminating) {
			continue
		}
		if n.terminating, replaced = nil, true; n.pod == nil {
			start(r, n, r.Result.Workload.Revision)
		}
	}
	return replaced
}

func (m *model) Heal(r *workload.Rehearsal) {
	for _, n := range m.nodes {
		n.readyStatus, n.schedulable, n.hasSecondPod, n.binding, n.terminating = corev1.ConditionTrue, true, false, false, nil
		if n.pod == nil {
			start(r, n, r.Result.Workload.Revision)
		} else if isGated(n.pod) {
			start(r, n, n.pod.Revision)
		}
	}
}

func (m *model) ReasonToKeep(r *workload.Rehearsal, pod *workload.Pod, revision string) string {
	plan := preflight.Plan{History: r.History(), Diversion: m.restored, Build: m.replacementOf}
	return preflight.ReasonNotToStart(&r.Call, plan, preflight.Take{Pod: pod, Revision: revision})
}

func (m *model) Copies() podconfig.Copies { return m.restored.Copies }

func (m *model) Clone() workload.Model {
	clone := &model{observation{held: m.held, nodes: make([]*nodeState, len(m.nodes))}, m.restored}
	for i, n := range m.nodes {
		if clone.nodes[i] = new(*n); n.pod != nil {
			clone.nodes[i].pod = new(*n.pod)
		}
	}
	return clone
}
