// Package daemonset tests the DaemonSet plugin on a real control plane. Each test has nodes of its own.
package daemonset

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/cluster"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/guarantee"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/harness"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/kubelet"
)

func TestMain(m *testing.M) {
	// A stable pod is created while its predecessor shuts down, which on a real node takes about this long at least.
	harness.Main(m, harness.Options{Cluster: cluster.Options{Kubelet: kubelet.Options{Termination: time.Second}}})
}

// quiet is how long a test watches for something that must not happen.
const quiet = 1500 * time.Millisecond

var podResource = corev1.SchemeGroupVersion.WithResource("pods")

func pauseAt(weight int) string {
	return fmt.Sprintf("canary: {steps: [{setWeight: %d}, {pause: {}}]}", weight)
}

// pausedCanary returns a DaemonSet whose update to v2 has paused at a weight.
func pausedCanary(h *harness.H, nodes, weight int, edits ...func(*appsv1.DaemonSet)) (*harness.Workload, *harness.Rollout) {
	h.T.Helper()
	agent := h.DaemonSet("agent", nodes, edits...)
	rollout := agent.Rollout(pauseAt(weight))
	agent.SetImage("v2")
	rollout.WaitPausedAt(1)
	return agent, rollout
}

func withHostPort(set *appsv1.DaemonSet) {
	set.Spec.Template.Spec.Containers[0].Ports = []corev1.ContainerPort{{ContainerPort: 9100, HostPort: 9100}}
}

func labelled(key, value string) func(*corev1.Node) {
	return func(node *corev1.Node) { node.Labels[key] = value }
}

// ageDaemonSet waits until a new node would have a later timestamp than the DaemonSet, and so be seen to join it.
func ageDaemonSet(agent *harness.Workload) {
	time.Sleep(time.Until(agent.DaemonSet().CreationTimestamp.Add(time.Second)))
}

// mostDown is the largest number of nodes that have been without a ready pod at once, after all had one.
func mostDown(t *testing.T, h *harness.H) int {
	ready, most := map[string]bool{}, 0
	for _, change := range h.History().Changes {
		pod, isPod := change.Object.(*corev1.Pod)
		if !isPod {
			continue
		}
		isReady := harness.Version(*pod)[len(harness.Version(*pod))-1] != '!'
		if _, wasUp := ready[guarantee.Slot(pod)]; wasUp || isReady {
			ready[guarantee.Slot(pod)] = isReady
		}
		down := 0
		for _, up := range ready {
			if !up {
				down++
			}
		}
		most = max(most, down)
	}
	require.NotEmpty(t, ready)
	return most
}

func setTermination(h *harness.H, pod metav1.Object, duration string) {
	h.T.Helper()
	h.Patch(podResource, pod.GetName(), fmt.Sprintf("metadata: {annotations: {%s: %s}}", kubelet.TerminationAnnotation, duration))
}
