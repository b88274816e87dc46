package daemonset

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	corehelpers "k8s.io/component-helpers/scheduling/corev1"
	daemonutil "k8s.io/kubernetes/pkg/controller/daemon/util"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/plugins/workload"
)

// stablePod builds the pod that the DaemonSet controller would have made from the stable revision. The
// controller keeps whatever lone pod it finds on a node, and counts one that is shutting down, so a pod
// created in that time is kept. A scheduling gate stops the two from running together.
func stablePod(set *appsv1.DaemonSet, template *corev1.PodTemplateSpec, revision string, s *slot) *corev1.Pod {
	made := daemonutil.CreatePodTemplate(*template, nil, revision)
	predecessor := cmp.Or(s.pod, s.leaving)
	pod := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{
			// Naming it after the pod it replaces makes a repeated creation harmless.
			Name:      fmt.Sprintf("%s-%.8s", strings.TrimRight(set.Name[:min(len(set.Name), 54)], "."), predecessor.UID),
			Namespace: set.Namespace, Labels: made.Labels, Annotations: made.Annotations, Finalizers: made.Finalizers,
			OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(set, appsv1.SchemeGroupVersion.WithKind("DaemonSet"))},
		},
		Spec: made.Spec,
	}
	pod.Spec.Affinity = daemonutil.ReplaceDaemonSetPodNodeNameNodeAffinity(pod.Spec.Affinity, s.node.Name)
	// The node runs the daemon already; a taint that it has gained since must not leave it without one.
	for i, taint := range s.node.Spec.Taints {
		if taint.Effect == corev1.TaintEffectNoSchedule && !corehelpers.TolerationsTolerateTaint(pod.Spec.Tolerations, &s.node.Spec.Taints[i]) {
			pod.Spec.Tolerations = append(pod.Spec.Tolerations, corev1.Toleration{Key: taint.Key, Operator: corev1.TolerationOpExists, Effect: taint.Effect})
		}
	}
	if predecessor.Spec.NodeName == "" {
		// Of two pods the controller keeps the bound one, so this one displaces a pod that cannot be scheduled.
		pod.Spec.NodeName, pod.Spec.SchedulingGates = s.node.Name, nil
	} else {
		pod.Spec.NodeName = ""
		pod.Spec.SchedulingGates = append(pod.Spec.SchedulingGates, corev1.PodSchedulingGate{Name: api.SchedulingGate})
	}
	return pod
}

func createPod(call *workload.Call, pod *corev1.Pod, options metav1.CreateOptions) error {
	_, err := call.Kube.CoreV1().Pods(pod.Namespace).Create(call.Ctx, pod, options)
	if err != nil && !apierrors.IsAlreadyExists(err) {
		return fmt.Errorf("creating stable pod %s: %w", pod.Name, err)
	}
	return nil
}

func isGated(pod *workload.Pod) bool {
	return !pod.Leaving && slices.Contains(pod.Spec.SchedulingGates, corev1.PodSchedulingGate{Name: api.SchedulingGate})
}

// ungate releases every stable pod whose predecessor has gone, and returns one that must still wait. It runs
// in every call, with a goal or without: until it has, the node has no daemon.
func ungate(call *workload.Call, pods []*workload.Pod) (*slot, error) {
	if !slices.ContainsFunc(pods, isGated) {
		return nil, nil
	}
	var waiting *slot
	for _, s := range podsByNode(pods) {
		if s.pod == nil || !isGated(s.pod) {
			continue
		}
		if s.leaving != nil || s.crowded {
			waiting = &s
			continue
		}
		patch := fmt.Sprintf(`{"metadata":{"uid":%q},"spec":{"schedulingGates":[{"$patch":"delete","name":%q}]}}`, s.pod.UID, api.SchedulingGate)
		if err := call.Once("ungate/"+string(s.pod.UID), func() error {
			_, err := call.Kube.CoreV1().Pods(s.pod.Namespace).Patch(call.Ctx, s.pod.Name, types.StrategicMergePatchType, []byte(patch), metav1.PatchOptions{})
			return workload.IgnoreNotFound(err)
		}); err != nil {
			return nil, err
		}
	}
	return waiting, nil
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
