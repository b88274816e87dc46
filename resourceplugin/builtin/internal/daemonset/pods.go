package daemonset

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	daemonutil "k8s.io/kubernetes/pkg/controller/daemon/util"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/podconfig"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/podtemplate"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/ratelimit"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/workload"
)

// podMaker builds and creates the pods of one revision for one node.
type podMaker struct {
	kube        kubernetes.Interface
	set         *appsv1.DaemonSet
	node        *corev1.Node
	hash        string
	template    *corev1.PodTemplateSpec
	newerFields podtemplate.NewerFields
}

// newPodMaker returns false if the revision is lost.
func newPodMaker(call *workload.Call, set *appsv1.DaemonSet, history *workload.History, hash string, copies podconfig.Copies, node *corev1.Node) (podMaker, bool) {
	maker := podMaker{kube: call.Kube, set: set, node: node, hash: hash, template: copies.Apply(history.Template(hash)), newerFields: history.NewerFields(hash)}
	return maker, maker.template != nil
}

// ungated builds the pod that the DaemonSet controller would have made. predecessor is the UID of the pod that it
// replaces, or of a node that has none. Naming it after that makes a repeated creation harmless.
//
// Of two unbound pods that are made in the same second, the DaemonSet controller keeps the one whose name sorts
// first. The names that it generates never have a "0" in that place, so ours wins.
func (m podMaker) ungated(predecessor types.UID) *corev1.Pod {
	made := daemonutil.CreatePodTemplate(*m.template, nil, m.hash)
	pod := &corev1.Pod{
		TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Pod"},
		ObjectMeta: metav1.ObjectMeta{
			Name: m.namePrefix() + nameSuffix(predecessor), GenerateName: m.set.Name + "-",
			Namespace: m.set.Namespace, Labels: made.Labels, Annotations: made.Annotations, Finalizers: made.Finalizers,
			OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(m.set, appsv1.SchemeGroupVersion.WithKind("DaemonSet"))},
		},
		Spec: made.Spec,
	}
	pod.Spec.NodeName, pod.Spec.Affinity = "", daemonutil.ReplaceDaemonSetPodNodeNameNodeAffinity(pod.Spec.Affinity, m.node.Name)
	// The node runs the daemon already; a taint that it has gained since must not leave it without one.
	for _, taint := range m.node.Spec.Taints {
		if taint.Effect == corev1.TaintEffectNoSchedule && !tolerates(pod.Spec.Tolerations, taint) {
			pod.Spec.Tolerations = append(pod.Spec.Tolerations, corev1.Toleration{Key: taint.Key, Operator: corev1.TolerationOpExists, Effect: taint.Effect})
		}
	}
	return pod
}

// gated builds the pod behind a scheduling gate, which stops it from running beside another.
func (m podMaker) gated(predecessor types.UID) *corev1.Pod {
	pod := m.ungated(predecessor)
	pod.Spec.SchedulingGates = append(pod.Spec.SchedulingGates, corev1.PodSchedulingGate{Name: api.SchedulingGate})
	return pod
}

// bound builds a pod that displaces an unbound one, since of two pods the DaemonSet controller keeps the bound one.
// It skips the scheduler, and so preempts nothing.
func (m podMaker) bound(predecessor types.UID) *corev1.Pod {
	pod := m.ungated(predecessor)
	pod.Spec.NodeName, pod.Spec.SchedulingGates = m.node.Name, nil
	return pod
}

// twin builds a second gated pod for the node, with a name that sorts last so that it is the one to be deleted.
func (m podMaker) twin() *corev1.Pod {
	twin := m.gated("")
	twin.Name, twin.GenerateName, twin.Finalizers = "", m.namePrefix()+"z", nil
	return twin
}

// nodeKey names a node and its DaemonSet in the driver's memory.
func nodeKey(set *appsv1.DaemonSet, node *corev1.Node) string {
	return string(set.UID) + "/" + node.Name
}

func (m podMaker) key() string { return nodeKey(m.set, m.node) }

func (m podMaker) namePrefix() string {
	return strings.TrimRight(m.set.Name[:min(len(m.set.Name), 54)], ".") + "-"
}

func nameSuffix(predecessor types.UID) string { return fmt.Sprintf("0%.7s", predecessor) }

// wasMadeToReplace also knows the names of earlier releases, which had no "0".
func wasMadeToReplace(pod, predecessor *workload.Pod) bool {
	return strings.Contains(pod.Name, nameSuffix(predecessor.UID)[1:])
}

func (m podMaker) create(ctx context.Context, pod *corev1.Pod) error {
	return m.send(ctx, m.kube.CoreV1().RESTClient().Post(), pod)
}

func (m podMaker) dryRun(ctx context.Context, pod *corev1.Pod) error {
	return m.send(ratelimit.ForDryRun(ctx), m.kube.CoreV1().RESTClient().Post().Param("dryRun", metav1.DryRunAll), pod)
}

func (m podMaker) send(ctx context.Context, request *rest.Request, pod *corev1.Pod) error {
	if err := workload.PostPod(ctx, request, pod, m.newerFields); err != nil {
		return fmt.Errorf("creating stable pod %s on node %s: %w", cmp.Or(pod.Name, pod.GenerateName), m.node.Name, err)
	}
	return nil
}
