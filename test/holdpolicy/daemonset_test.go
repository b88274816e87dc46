package holdpolicy

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/cluster"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/harness"
)

// abortedAgent returns a DaemonSet of two nodes that is back on v1, and its own controller.
func abortedAgent(h *harness.H, config string) (*harness.Workload, *harness.Rollout, *cluster.Controller) {
	controller := h.OwnController(cluster.ControllerOptions{})
	agent := h.DaemonSet("agent", 2)
	rollout := agent.Rollout(halfThenPause, "resourcePlugin: {config: "+config+"}")
	agent.SetImage("v2")
	rollout.WaitPausedAt(1)
	rollout.Abort()
	agent.WaitVersions("v1 v1")
	return agent, rollout, controller
}

func podsEverBoundOn(h *harness.H, version string) int {
	bound := sets.New[types.UID]()
	for _, change := range h.History().Changes {
		if pod, isPod := change.Object.(*corev1.Pod); isPod && pod.Spec.NodeName != "" && pod.Spec.Containers[0].Image == "app:"+version {
			bound.Insert(pod.UID)
		}
	}
	return bound.Len()
}

func TestGatedPodsOfAnAbortedTemplateNeverStart(t *testing.T) {
	h := harness.New(t)
	agent, _, controller := abortedAgent(h, "{gateAbortedPods: true}")

	h.DeletePod(agent.Pods()[0].Name)
	h.AddNodes(1)
	agent.WaitVersions("v1 v1 v1")

	controller.Kill()
	h.AddNodes(1)
	agent.WaitCount(map[string]int{"v1": 3, "v2!": 1})
	h.Stays(2*time.Second, func() error { return harness.Equal("ready pods", agent.Count()["v2"], 0) })
	require.NoError(t, controller.Restart())
	agent.WaitVersions("v1 v1 v1 v1")
	assert.Equal(t, 1, podsEverBoundOn(h, "v2"), "only the canary may have run it")
}

func TestGatedPodsAreFreedWhenTheAbortEnds(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		end  func(*harness.H, *harness.Workload, *harness.Rollout)
		want map[string]int
	}{
		"revert": {func(_ *harness.H, agent *harness.Workload, _ *harness.Rollout) { agent.SetImage("v1") }, map[string]int{"v1": 2}},
		"retry":  {func(_ *harness.H, _ *harness.Workload, rollout *harness.Rollout) { rollout.Retry() }, map[string]int{"v1": 1, "v2": 1}},
		"release": {func(h *harness.H, _ *harness.Workload, _ *harness.Rollout) {
			h.Kubectl("delete", "rollout", "agent", "--wait=false")
		}, map[string]int{"v1": 1, "v2": 1}},
	} {
		t.Run(name, func(t *testing.T) {
			h := harness.New(t)
			agent, rollout, controller := abortedAgent(h, "{gateAbortedPods: true}")
			controller.Kill()
			h.DeletePod(agent.Pods()[0].Name)
			h.Eventually(func() error {
				return harness.Equal("a pod is gated", slices.ContainsFunc(h.Pods(), func(pod corev1.Pod) bool { return len(pod.Spec.SchedulingGates) > 0 }), true)
			})

			c.end(h, agent, rollout)
			require.NoError(t, controller.Restart())
			agent.WaitCount(c.want)
			assert.Equal(t, 1+c.want["v2"], podsEverBoundOn(h, "v2"))
		})
	}
}

func TestWithoutTheSettingANewNodeNeedsNoController(t *testing.T) {
	h := harness.New(t)
	agent, _, controller := abortedAgent(h, "{}")
	controller.Kill()
	h.AddNodes(1)
	agent.WaitVersions("v1 v1 v2")
}

func TestInAListOnlyTheAbortedMembersPodsAreGated(t *testing.T) {
	h := harness.New(t)
	controller := h.OwnController(cluster.ControllerOptions{})
	pools := harness.Members{h.DaemonSet("a", 1), h.DaemonSet("b", 1)}
	rollout := pools.Rollout("agent", halfThenPause, "resourcePlugin: {config: {gateAbortedPods: true}}")
	pools[0].SetImage("v2")
	rollout.WaitPausedAt(1)
	rollout.Abort()
	pools.WaitVersions("v1 | v1")

	controller.Kill()
	h.AddNodes(1)
	pools.WaitVersions("v1 v2! | v1 v1")
	pools.StaysVersions("v1 v2! | v1 v1", 2*time.Second)
	require.NoError(t, controller.Restart())
	pools.WaitVersions("v1 v1 | v1 v1")
	assert.Equal(t, 1, podsEverBoundOn(h, "v2"), "only the canary may have run it")
}
