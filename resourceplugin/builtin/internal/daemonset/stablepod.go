package daemonset

import (
	"cmp"
	"fmt"
	"strings"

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

// stablePod builds the pod that takes the place of a node's. The DaemonSet controller keeps whatever lone pod
// it finds on a node, and counts one that is shutting down, so a pod created in that time is kept.
func stablePod(set *appsv1.DaemonSet, template *corev1.PodTemplateSpec, revision string, s *slot) *corev1.Pod {
	pod, predecessor := gatedPod(set, template, revision, s.node.Name), cmp.Or(s.pod, s.leaving)
	// Naming it after the pod it replaces makes a repeated creation harmless.
	pod.Name = fmt.Sprintf("%s%.8s", namePrefix(set), predecessor.UID)
	// The node runs the daemon already; a taint that it has gained since must not leave it without one.
	for i, taint := range s.node.Spec.Taints {
		if taint.Effect == corev1.TaintEffectNoSchedule && !corehelpers.TolerationsTolerateTaint(pod.Spec.Tolerations, &s.node.Spec.Taints[i]) {
			pod.Spec.Tolerations = append(pod.Spec.Tolerations, corev1.Toleration{Key: taint.Key, Operator: corev1.TolerationOpExists, Effect: taint.Effect})
		}
	}
	if predecessor.Spec.NodeName == "" {
		// Of two pods the controller keeps the bound one, so this one displaces a pod that cannot be scheduled.
		pod.Spec.NodeName, pod.Spec.SchedulingGates = s.node.Name, nil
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
