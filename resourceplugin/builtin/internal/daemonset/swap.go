// The DaemonSet controller creates pods only from the current template, so to put a node back on the stable
// revision we create the pod ourselves. Under OnDelete the controller keeps whatever lone pod it finds on a node,
// and creates none while one is still shutting down. So the swap is:
//
//  1. Check with a dry run that the stable pod would be accepted.
//  2. Remove the node's pod.
//  3. While that shuts down, create the stable pod, with a scheduling gate so that the two never run together.
//  4. Lift the gate once the old pod is gone (schedulinggate.go).
//
// If the old pod is gone before step 3, the controller may get there first. The node then starts the new revision
// once more, and the swap is tried again, with a backoff.

package daemonset

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corehelpers "k8s.io/component-helpers/scheduling/corev1"
	daemonutil "k8s.io/kubernetes/pkg/controller/daemon/util"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/workload"
)

// minGracePeriod is the least time, in seconds, that a pod is given to shut down in a swap. With none it would
// vanish at once, and the DaemonSet controller would get there first.
const minGracePeriod int64 = 2

// act makes one move.
func (d driver) act(call *workload.Call, seen observation, budgets workload.Budgets, next move) error {
	n, stable := next.target, call.Goal.StableRevision
	if !next.createStable {
		return call.Remove(n.pod, budgets, nil)
	}
	template := seen.history.Template(stable)
	if template == nil {
		return nil
	}
	pod := stablePod(seen.held.Object, template, stable, n)
	// A stable pod that is bound from the start needs no removal: the controller deletes the unbound one itself.
	if next.remove && pod.Spec.NodeName == "" {
		attempt := string(seen.held.Object.UID) + "/" + call.Goal.NewRevision + "/" + n.node.Name
		d.retries.GC()
		if !n.pod.Ready && d.retries.IsInBackOffSinceUpdate(attempt, call.Now) {
			call.LookAgainIn(time.Second)
			return nil
		}
		// If the stable pod would be refused, the node is better off with the one it has.
		if err := createPod(call, pod, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}}); err != nil {
			return err
		}
		var gracePeriod *int64
		if own := n.pod.Spec.TerminationGracePeriodSeconds; own != nil && *own < minGracePeriod {
			gracePeriod = new(minGracePeriod)
		}
		if err := call.Remove(n.pod, budgets, gracePeriod); err != nil {
			return err
		}
		d.retries.Next(attempt, call.Now)
	}
	return call.Once("create/"+pod.Name, func() error { return createPod(call, pod, metav1.CreateOptions{}) })
}

// stablePod builds the pod that replaces a node's.
func stablePod(set *appsv1.DaemonSet, template *corev1.PodTemplateSpec, revision string, n *nodeState) *corev1.Pod {
	pod, predecessor := gatedPod(set, template, revision, n.node.Name), cmp.Or(n.pod, n.terminating)
	// Naming it after the pod it replaces makes a repeated creation harmless.
	pod.Name = fmt.Sprintf("%s%.8s", namePrefix(set), predecessor.UID)
	// The node runs the daemon already; a taint that it has gained since must not leave it without one.
	for i, taint := range n.node.Spec.Taints {
		if taint.Effect == corev1.TaintEffectNoSchedule && !corehelpers.TolerationsTolerateTaint(pod.Spec.Tolerations, &n.node.Spec.Taints[i]) {
			pod.Spec.Tolerations = append(pod.Spec.Tolerations, corev1.Toleration{Key: taint.Key, Operator: corev1.TolerationOpExists, Effect: taint.Effect})
		}
	}
	if predecessor.Spec.NodeName == "" {
		// Of two pods the controller keeps the bound one, so this one displaces a pod that cannot be scheduled.
		pod.Spec.NodeName, pod.Spec.SchedulingGates = n.node.Name, nil
	}
	return pod
}

// twinPod builds a second pod for a gated one's node. Of two that are made in the same second, the DaemonSet
// controller deletes the one whose name sorts last.
func twinPod(set *appsv1.DaemonSet, template *corev1.PodTemplateSpec, of *workload.Pod, node string) *corev1.Pod {
	twin := gatedPod(set, template, of.Label, node)
	twin.GenerateName, twin.Finalizers = namePrefix(set)+"z", nil
	return twin
}

func namePrefix(set *appsv1.DaemonSet) string {
	return strings.TrimRight(set.Name[:min(len(set.Name), 54)], ".") + "-"
}

// gatedPod builds the pod that the DaemonSet controller would have made from a revision, behind a scheduling
// gate that stops it from running beside another.
func gatedPod(set *appsv1.DaemonSet, template *corev1.PodTemplateSpec, revision, node string) *corev1.Pod {
	made := daemonutil.CreatePodTemplate(*template, nil, revision)
	pod := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: set.Namespace, Labels: made.Labels, Annotations: made.Annotations, Finalizers: made.Finalizers,
			OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(set, appsv1.SchemeGroupVersion.WithKind("DaemonSet"))},
		},
		Spec: made.Spec,
	}
	pod.Spec.NodeName, pod.Spec.Affinity = "", daemonutil.ReplaceDaemonSetPodNodeNameNodeAffinity(pod.Spec.Affinity, node)
	pod.Spec.SchedulingGates = append(pod.Spec.SchedulingGates, corev1.PodSchedulingGate{Name: api.SchedulingGate})
	return pod
}

func createPod(call *workload.Call, pod *corev1.Pod, options metav1.CreateOptions) error {
	_, err := call.Kube.CoreV1().Pods(pod.Namespace).Create(call.Ctx, pod, options)
	if err != nil && !apierrors.IsAlreadyExists(err) {
		return fmt.Errorf("creating stable pod %s: %w", cmp.Or(pod.Name, pod.GenerateName), err)
	}
	return nil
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
