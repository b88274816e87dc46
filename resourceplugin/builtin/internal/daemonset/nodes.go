// A DaemonSet's unit is a node's pod, so this file decides which nodes take part, and in what order.
//
// A node takes part if the template allows a pod there and the node is in service. One that is out of service
// (not Ready, or tainted against new pods) takes part only if the update has touched it, because the update may
// be what broke it. It then counts against maxUnavailable. The others are left until they return.
//
// A node is "joining" while it is under two minutes old and its first pod is not yet available. Joining nodes are
// left out of the total and of maxUnavailable, or steps would never finish in a cluster that keeps growing. Once we
// take a running pod from such a recent node, the node would look like a joining one again, and its downtime would
// go uncounted. So its name is first recorded in api.TakenNodesAnnotation.

package daemonset

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
	podutil "k8s.io/kubernetes/pkg/api/v1/pod"
	daemonutil "k8s.io/kubernetes/pkg/controller/daemon/util"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/lists"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/workload"
)

const (
	// joinGrace is how long a new node's first pod may take to start before it counts as unavailable.
	joinGrace = 2 * time.Minute
	// bindGrace is how long a pod is expected to wait for its scheduler. A template may name one that does not exist.
	bindGrace = 5 * time.Second
)

// nodeState is one node and its daemon pod.
type nodeState struct {
	node *corev1.Node
	// pod is the one that is staying, and terminating one that is still shutting down. Either may be nil.
	pod, terminating *workload.Pod
	// failed is a pod that has ended and that the DaemonSet controller has yet to delete, or nil.
	failed *workload.Pod
	// hasSecondPod says that the DaemonSet controller has yet to remove one of two pods.
	hasSecondPod bool
	// readyStatus is the status of the node's Ready condition. Unknown means that it is unreachable.
	readyStatus corev1.ConditionStatus
	// schedulable says that the DaemonSet controller would create a pod here.
	schedulable bool
	// stableFits is false where only the new template's placement allows a pod.
	stableFits bool
	// recentlyAdded nodes are newer than the DaemonSet and within joinGrace. joining is explained above.
	recentlyAdded, joining bool
	// binding says that the pod is about to be bound to the node.
	binding bool
	// firstPodDue says that the node is so new that the DaemonSet controller is still about to create its pod.
	firstPodDue bool
}

func (n *nodeState) available() bool { return n.pod != nil && n.pod.Available }

// placement decides where a template's pods go, as the DaemonSet controller does.
type placement struct {
	nodeName    string
	affinity    nodeaffinity.RequiredNodeAffinity
	tolerations []corev1.Toleration
}

func placementOf(template *corev1.PodTemplateSpec) placement {
	pod := &corev1.Pod{Spec: template.Spec}
	pod.Spec.Tolerations = slices.Clone(pod.Spec.Tolerations)
	daemonutil.AddOrUpdateDaemonPodTolerations(&pod.Spec)
	return placement{pod.Spec.NodeName, nodeaffinity.GetRequiredNodeAffinity(pod), pod.Spec.Tolerations}
}

// samePlacement reports whether two templates put pods on the same nodes.
func samePlacement(a, b *corev1.PodTemplateSpec) bool {
	required := func(spec corev1.PodSpec) *corev1.NodeSelector {
		if spec.Affinity == nil || spec.Affinity.NodeAffinity == nil {
			return nil
		}
		return spec.Affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution
	}
	same := equality.Semantic.DeepEqual
	return a.Spec.NodeName == b.Spec.NodeName && same(a.Spec.NodeSelector, b.Spec.NodeSelector) &&
		same(required(a.Spec), required(b.Spec)) && same(a.Spec.Tolerations, b.Spec.Tolerations)
}

// allows reports whether a pod may stay on the node, and whether one may be started there.
func (p placement) allows(node *corev1.Node) (stay, start bool) {
	if matches, _ := p.affinity.Match(node); !matches || (p.nodeName != "" && p.nodeName != node.Name) {
		return false, false
	}
	start = true
	for _, taint := range node.Spec.Taints {
		if taint.Effect == corev1.TaintEffectPreferNoSchedule || tolerates(p.tolerations, taint) {
			continue
		}
		if taint.Effect == corev1.TaintEffectNoExecute {
			return false, false
		}
		start = false
	}
	return true, start
}

func readyStatusOf(node *corev1.Node) corev1.ConditionStatus {
	ready := lists.Find(node.Status.Conditions, func(condition corev1.NodeCondition) bool { return condition.Type == corev1.NodeReady })
	return cmp.Or(ready.Status, corev1.ConditionUnknown)
}

// nodeFilter decides which nodes take part.
type nodeFilter struct {
	set     *appsv1.DaemonSet
	history *workload.History
	// stable and template are revisions. updating is false at rest and after an abort.
	stable, template string
	updating, oneWay bool
	now              time.Time
}

// participants returns the nodes that take part, each with its pods.
func (f nodeFilter) participants(nodes []*corev1.Node, pods []*workload.Pod) []*nodeState {
	podsOn := podsByNode(pods)
	current := placementOf(&f.set.Spec.Template)
	var stablePlacement *placement
	if template := f.history.Template(f.stable); template != nil && f.stable != f.template && !samePlacement(template, &f.set.Spec.Template) {
		stablePlacement = new(placementOf(template))
	}
	taken, stableSince := takenNodes(f.set), f.stableSince(pods)
	namespaceAllows := f.addedNodeSelector(pods)

	states, storage := make([]*nodeState, 0, len(nodes)), make([]nodeState, len(nodes))
	for i, node := range nodes {
		stay, start := current.allows(node)
		n := &storage[i]
		*n = podsOn[node.Name]
		if hasBoundPod := n.pod != nil && n.pod.Spec.NodeName != ""; !stay || (!hasBoundPod && !namespaceAllows.Matches(labels.Set(node.Labels))) {
			continue
		}
		n.node, n.readyStatus, n.schedulable, n.stableFits = node, readyStatusOf(node), start, true
		if stablePlacement != nil && (n.pod == nil || n.pod.Revision != f.stable) {
			stayed, started := stablePlacement.allows(node)
			// A taint that only the new template tolerates keeps stable pods off, unless the node has it for being down.
			n.stableFits = stayed && (started || !start || n.readyStatus != corev1.ConditionTrue)
		}
		// A pod's own status may be out of date on a node that is down.
		if n.readyStatus != corev1.ConditionTrue && n.pod != nil {
			n.pod.Ready, n.pod.Available = false, false
		}
		if inService := n.readyStatus == corev1.ConditionTrue && start; !inService && !f.touchedByUpdate(n, stableSince) {
			continue
		}
		n.recentlyAdded = f.now.Sub(node.CreationTimestamp.Time) < joinGrace && f.set.CreationTimestamp.Before(&node.CreationTimestamp)
		n.joining = n.recentlyAdded && !n.available() && n.readyStatus != corev1.ConditionUnknown && !slices.Contains(taken, node.Name)
		n.binding = n.pod != nil && n.pod.Spec.NodeName == "" && n.pod.Status.Reason != corev1.PodReasonUnschedulable &&
			!isGatedAsAborted(n.pod) && f.now.Sub(n.pod.CreationTimestamp.Time) < bindGrace
		n.firstPodDue = n.joining && n.pod == nil && n.terminating == nil && f.now.Sub(node.CreationTimestamp.Time) < bindGrace
		states = append(states, n)
	}
	return states
}

// touchedByUpdate reports whether a node that is out of service still counts: the update may be what broke it.
func (f nodeFilter) touchedByUpdate(n *nodeState, stableSince time.Time) bool {
	if n.readyStatus == corev1.ConditionUnknown && !f.updating {
		// Nothing can be repaired there, and it must not hold up the rollback of the others.
		return false
	}
	pod := cmp.Or(n.pod, n.terminating)
	switch {
	case pod == nil:
		return false
	case isGated(pod):
		return true
	case pod.Revision == f.stable:
		return false
	}
	fromAbandonedUpdate := !f.history.IsSaved(pod.Revision) && !pod.CreationTimestamp.Time.Before(stableSince)
	if pod.Revision == f.template || !f.updating {
		return pod.Revision == f.template || fromAbandonedUpdate
	}
	// The node cannot get the update that has replaced its own. It counts only for as long as it takes to repair it.
	canBeRepaired := !f.oneWay && n.readyStatus != corev1.ConditionUnknown
	return fromAbandonedUpdate && !pod.Ready && canBeRepaired
}

// addedNodeSelector returns what admission has added to the nodeSelector of every pod. That is how a namespace's own
// node selector shows, as of an OpenShift project. No pod can run on the nodes that it excludes.
func (f nodeFilter) addedNodeSelector(pods []*workload.Pod) labels.Selector {
	var added map[string]string
	for _, pod := range pods {
		template := f.history.Template(pod.Revision)
		if template == nil {
			continue
		}
		if added == nil {
			added = labels.Merge(pod.Spec.NodeSelector, nil)
		}
		maps.DeleteFunc(added, func(key, value string) bool {
			_, inTemplate := template.Spec.NodeSelector[key]
			return inTemplate || pod.Spec.NodeSelector[key] != value
		})
		if len(added) == 0 {
			break
		}
	}
	return labels.SelectorFromValidatedSet(added)
}

// stableSince is when the stable revision arrived. A pod of another revision that is older was left behind
// by an earlier update, and one that is younger belongs to an abandoned one.
func (f nodeFilter) stableSince(pods []*workload.Pod) time.Time {
	var since time.Time
	for _, pod := range pods {
		if pod.Revision == f.stable && (since.IsZero() || pod.CreationTimestamp.Time.Before(since)) {
			since = pod.CreationTimestamp.Time
		}
	}
	if revision := f.history.Own(f.stable); since.IsZero() && revision != nil {
		return revision.CreationTimestamp.Time
	}
	return since
}

func takenNodes(set *appsv1.DaemonSet) []string {
	return strings.Split(set.Annotations[api.TakenNodesAnnotation], ",")
}

// podsByNode fills in only the pods of each nodeState. Of two running pods it prefers a ready one.
func podsByNode(pods []*workload.Pod) map[string]nodeState {
	byNode := make(map[string]nodeState, len(pods))
	for _, pod := range pods {
		node, err := daemonutil.GetTargetNodeName(pod.Pod)
		if err != nil {
			continue
		}
		n := byNode[node]
		switch {
		case podutil.IsPodTerminal(pod.Pod):
			if pod.DeletionTimestamp == nil {
				n.failed = pod
			}
		case pod.Terminating:
			n.terminating = pod
		case n.pod == nil:
			n.pod = pod
		default:
			n.hasSecondPod = true
			if pod.Ready || (!n.pod.Ready && pod.Name < n.pod.Name) {
				n.pod = pod
			}
		}
		byNode[node] = n
	}
	return byNode
}

// inUpdateOrder returns the nodes in the order that they are taken: those with the given labels first, and
// within each of the two groups, one from each zone in turn.
func inUpdateOrder(states []*nodeState, first map[string]string) []*nodeState {
	// This takes one sweep if the nodes come in order, as they do from the cache.
	states = slices.Clone(states)
	slices.SortFunc(states, func(a, b *nodeState) int { return strings.Compare(a.node.Name, b.node.Name) })
	selector := labels.SelectorFromSet(first)
	preferred, others := map[string][]*nodeState{}, map[string][]*nodeState{}
	for _, n := range states {
		byZone, zone := others, n.node.Labels[corev1.LabelTopologyZone]
		if selector.Matches(labels.Set(n.node.Labels)) {
			byZone = preferred
		}
		byZone[zone] = append(byZone[zone], n)
	}
	return appendInTurns(appendInTurns(states[:0], preferred), others)
}

// appendInTurns adds the first node of each zone, then the second, and so on.
func appendInTurns(ordered []*nodeState, byZone map[string][]*nodeState) []*nodeState {
	var zones [][]*nodeState
	for _, zone := range slices.Sorted(maps.Keys(byZone)) {
		zones = append(zones, byZone[zone])
	}
	for turn := 0; len(zones) > 0; turn++ {
		for _, nodes := range zones {
			ordered = append(ordered, nodes[turn])
		}
		zones = slices.DeleteFunc(zones, func(nodes []*nodeState) bool { return len(nodes) == turn+1 })
	}
	return ordered
}
