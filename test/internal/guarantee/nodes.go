package guarantee

// This file says which nodes count for a DaemonSet.

import (
	"time"

	corev1 "k8s.io/api/core/v1"
	corehelpers "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"

	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/kubelet"
)

// joinGrace is how long a new node's first pod may take to start without counting as unavailable.
const joinGrace = 2 * time.Minute

type node struct {
	*corev1.Node
	// added is the number of the change at which it first appeared.
	added int
}

func (r *replay) nodeChanged(object *corev1.Node) {
	changed := &node{object, r.number}
	if known := r.nodes[object.Name]; known != nil {
		changed.added = known.added
	}
	store(r.nodes, object.Name, changed, r.change.Deleted)
}

// wantsNode reports whether Kubernetes lets the latest pod of a node stay there.
func (r *replay) wantsNode(w *workload, name string) bool {
	node := r.nodes[name]
	if node == nil {
		return false
	}
	matches, _ := nodeaffinity.GetRequiredNodeAffinity(&corev1.Pod{Spec: w.daemon.Spec.Template.Spec}).Match(node.Node) // A malformed term matches no node.
	return matches && node.tolerates(w.latest[name], corev1.TaintEffectNoExecute)
}

func (n *node) tolerates(p *pod, effect corev1.TaintEffect) bool {
	_, found := corehelpers.FindMatchingUntoleratedTaint(n.Spec.Taints, p.Spec.Tolerations, func(taint *corev1.Taint) bool { return taint.Effect == effect })
	return !found
}

// isInService reports whether a daemon pod's node would start another.
func (r *replay) isInService(p *pod) bool {
	node := r.nodes[p.slot]
	return node != nil && kubelet.NodeReadiness(node.Node) == corev1.ConditionTrue && node.tolerates(p, corev1.TaintEffectNoSchedule)
}

// skippedNode reports whether a daemon pod's node is down for a reason that the update cannot have caused.
func (r *replay) skippedNode(w *workload, p *pod) bool {
	if w.daemon == nil || r.isInService(p) {
		return false
	}
	return !p.moved || w.atRest() || w.rollout.Status.Abort || p.version != w.current
}

// isJoining reports whether a daemon pod's node is new, and has yet to have a ready pod.
func (r *replay) isJoining(w *workload, p *pod) bool {
	node := r.nodes[p.slot]
	return w.daemon != nil && node.added > w.added && !w.everServed.Has(p.slot) && r.change.Seen.Sub(node.CreationTimestamp.Time) < joinGrace
}

// leastTotal is the fewest pods that a controller could take the workload to have.
func (r *replay) leastTotal(w *workload) (count int) {
	if w.set != nil {
		return len(w.opened)
	}
	for slot := range r.slots(w) {
		if mayBeJoining := r.nodes[slot].added > w.added; !mayBeJoining && w.everServed.Has(slot) && r.isInService(w.latest[slot]) {
			count++
		}
	}
	return count
}
