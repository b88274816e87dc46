package daemonset

import (
	"cmp"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	corehelpers "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
	daemonutil "k8s.io/kubernetes/pkg/controller/daemon/util"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/workload"
)

const (
	// joinGrace is how long a new node's first pod may take to start before it counts as unavailable.
	joinGrace = 2 * time.Minute
	// bindGrace is how long a pod is expected to wait for its scheduler. A template may name one that does not exist.
	bindGrace = 5 * time.Second
)

// slot is one node and its daemon pod.
type slot struct {
	node *corev1.Node
	// pod is the one that is staying, and leaving one that is still shutting down. Either may be nil.
	pod, leaving *workload.Pod
	// crowded says that the DaemonSet controller has yet to remove a second pod.
	crowded bool
	health  corev1.ConditionStatus
	// schedulable says that the DaemonSet controller would create a pod here.
	schedulable bool
	// stableFits is false where only the new template's placement allows a pod.
	stableFits bool
	// young nodes came after the DaemonSet and within joinGrace. Those still starting their first pod are
	// joining: they are not counted, or steps would never finish in a cluster that keeps growing.
	young, joining bool
	// binding says that the pod is about to be bound to the node.
	binding bool
}

func (s *slot) available() bool { return s.pod != nil && s.pod.Available }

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

// allows reports whether a pod may stay on the node, and whether one may be started there.
func (p placement) allows(node *corev1.Node) (stay, start bool) {
	if matches, _ := p.affinity.Match(node); !matches || (p.nodeName != "" && p.nodeName != node.Name) {
		return false, false
	}
	start = true
	for i, taint := range node.Spec.Taints {
		if taint.Effect == corev1.TaintEffectPreferNoSchedule || corehelpers.TolerationsTolerateTaint(p.tolerations, &node.Spec.Taints[i]) {
			continue
		}
		if taint.Effect == corev1.TaintEffectNoExecute {
			return false, false
		}
		start = false
	}
	return true, start
}

func healthOf(node *corev1.Node) corev1.ConditionStatus {
	for _, condition := range node.Status.Conditions {
		if condition.Type == corev1.NodeReady {
			return condition.Status
		}
	}
	return corev1.ConditionUnknown
}

// census decides which nodes take part.
type census struct {
	set     *appsv1.DaemonSet
	history *workload.History
	// stable and template are revisions. updating is false at rest and after an abort.
	stable, template string
	updating         bool
	now              time.Time
}

// slots returns the nodes that should run the pod, and those out of service that the update has touched.
// Other nodes that are out of service are left until they return.
func (c census) slots(nodes []*corev1.Node, pods []*workload.Pod) []*slot {
	podsOn := podsByNode(pods)
	current := placementOf(&c.set.Spec.Template)
	var former *placement
	if template := c.history.Template(c.stable); template != nil && c.stable != c.template && !samePlacement(template, &c.set.Spec.Template) {
		former = new(placementOf(template))
	}
	taken := strings.Split(c.set.Annotations[api.TakenNodesAnnotation], ",")
	stableSince := c.stableSince(pods)

	slots, storage := make([]*slot, 0, len(nodes)), make([]slot, len(nodes))
	for i, node := range nodes {
		stay, start := current.allows(node)
		if !stay {
			continue
		}
		s := &storage[i]
		*s = podsOn[node.Name]
		s.node, s.health, s.schedulable, s.stableFits = node, healthOf(node), start, true
		if former != nil && (s.pod == nil || s.pod.Revision != c.stable) {
			stayed, started := former.allows(node)
			// A taint that only the new template tolerates rules the node out, unless it marks the node's failure.
			s.stableFits = stayed && (started || !start || s.health != corev1.ConditionTrue)
		}
		if s.health != corev1.ConditionTrue && s.pod != nil {
			s.pod.Ready, s.pod.Available = false, false
		}
		if (s.health != corev1.ConditionTrue || !start) && !c.involves(s, stableSince) {
			continue
		}
		s.young = c.now.Sub(node.CreationTimestamp.Time) < joinGrace && c.set.CreationTimestamp.Before(&node.CreationTimestamp)
		s.joining = s.young && !s.available() && s.health != corev1.ConditionUnknown && !slices.Contains(taken, node.Name)
		s.binding = s.pod != nil && s.pod.Spec.NodeName == "" && s.pod.Status.Reason != corev1.PodReasonUnschedulable &&
			c.now.Sub(s.pod.CreationTimestamp.Time) < bindGrace
		slots = append(slots, s)
	}
	return slots
}

// involves reports whether a node that is out of service still counts: the update may be what broke it.
func (c census) involves(s *slot, stableSince time.Time) bool {
	if s.health == corev1.ConditionUnknown && !c.updating {
		// Nothing can be repaired there, and it must not hold up the rollback of the others.
		return false
	}
	pod := cmp.Or(s.pod, s.leaving)
	switch {
	case pod == nil:
		return false
	case isGated(pod):
		return true
	case pod.Revision == c.stable:
		return false
	}
	return pod.Revision == c.template || (!c.history.IsSaved(pod.Revision) && !pod.CreationTimestamp.Time.Before(stableSince))
}

// stableSince is when the stable revision arrived. A pod of another revision that is older was left behind
// by an earlier update, and one that is younger belongs to an abandoned one.
func (c census) stableSince(pods []*workload.Pod) time.Time {
	var since time.Time
	for _, pod := range pods {
		if pod.Revision == c.stable && (since.IsZero() || pod.CreationTimestamp.Time.Before(since)) {
			since = pod.CreationTimestamp.Time
		}
	}
	if revision := c.history.Own(c.stable); since.IsZero() && revision != nil {
		return revision.CreationTimestamp.Time
	}
	return since
}

func podsByNode(pods []*workload.Pod) map[string]slot {
	byNode := make(map[string]slot, len(pods))
	for _, pod := range pods {
		node, err := daemonutil.GetTargetNodeName(pod.Pod)
		if err != nil || pod.Status.Phase == corev1.PodFailed || pod.Status.Phase == corev1.PodSucceeded {
			continue
		}
		s := byNode[node]
		switch {
		case pod.Leaving:
			s.leaving = pod
		case s.pod == nil:
			s.pod = pod
		default:
			s.crowded = true
			if pod.Ready || (!s.pod.Ready && pod.Name < s.pod.Name) {
				s.pod = pod
			}
		}
		byNode[node] = s
	}
	return byNode
}

// inOrder sorts nodes as they are taken: the selected ones first, and each lot spread over the zones.
func inOrder(slots []*slot, first map[string]string) []*slot {
	type place struct {
		slot      *slot
		lot, turn int
		zone      string
	}
	selector := labels.SelectorFromSet(first)
	slices.SortFunc(slots, func(a, b *slot) int { return strings.Compare(a.node.Name, b.node.Name) })
	turns := [2]map[string]int{{}, {}}
	places := make([]place, len(slots))
	for i, s := range slots {
		p := place{slot: s, zone: s.node.Labels[corev1.LabelTopologyZone]}
		if !selector.Matches(labels.Set(s.node.Labels)) {
			p.lot = 1
		}
		p.turn = turns[p.lot][p.zone]
		turns[p.lot][p.zone]++
		places[i] = p
	}
	slices.SortFunc(places, func(a, b place) int {
		if order := cmp.Or(a.lot-b.lot, a.turn-b.turn); order != 0 {
			return order
		}
		return strings.Compare(a.zone, b.zone)
	})
	for i, p := range places {
		slots[i] = p.slot
	}
	return slots
}
