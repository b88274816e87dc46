// A swap has two pods on a node for a moment, and an update has not. So a ResourceQuota that let the update through
// may have room for the stable pod only once the old one has gone. By then the DaemonSet controller wants that
// room too. There are two ways to get it:
//
//   - If the quota is short of CPU, memory or the like, a placeholder takes the stable pod's part in the swap. It
//     asks for nothing, and keeps the DaemonSet controller away. It then gives way to the real pod (schedulinggate.go).
//   - If the quota admits no further pod at all, we race the DaemonSet controller for the room, from the moment that
//     the old pod has stopped (race.go). A lost race is one more start of the new revision, and then the swap is repeated.

package daemonset

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/workload"
)

// placeholder builds a gated pod that asks a quota for no CPU or memory, and never runs.
func (m podMaker) placeholder(predecessor types.UID) *corev1.Pod {
	pod := m.gated(predecessor)
	pod.Finalizers, pod.Spec.Resources = nil, nil
	pod.Spec.SchedulingGates = append(pod.Spec.SchedulingGates, corev1.PodSchedulingGate{Name: api.PlaceholderGate})
	// The zeros are spelt out, because a quota refuses a container that leaves them out and a LimitRange fills them in.
	nothing := corev1.ResourceList{corev1.ResourceCPU: {}, corev1.ResourceMemory: {}, corev1.ResourceEphemeralStorage: {}}
	for _, containers := range [][]corev1.Container{pod.Spec.InitContainers, pod.Spec.Containers} {
		for i := range containers {
			containers[i].Resources = corev1.ResourceRequirements{Requests: nothing, Limits: nothing}
		}
	}
	return pod
}

func isPlaceholder(pod *workload.Pod) bool { return hasGate(pod, api.PlaceholderGate) }
