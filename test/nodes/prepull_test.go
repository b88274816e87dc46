//go:build linux

package nodes

import (
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/guarantee"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/harness"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/nodes"
)

const (
	prePulls = "resourcePlugin: {config: {prePull: true}}"
	// slowPull is how long the slow registry takes over an image.
	slowPull = 15 * time.Second
	// targetDowntime is the most that a pod should be down, as a share of the time in a plain rolling update.
	targetDowntime = 1.0 / 3
)

// prePullFigures is printed after the last test.
var prePullFigures atomic.Value

func (w *workload) setImage(image string) {
	w.h.T.Helper()
	w.h.Kubectl("set", "image", w.Kind+"/"+w.Name, "server="+image)
}

func (w *workload) waitNoHelpers() {
	w.h.T.Helper()
	w.h.Eventually(func() error { return harness.Equal("pods", len(w.h.Pods()), w.size) })
}

func TestMistypedTagRestartsNoPod(t *testing.T) {
	onBothKinds(t, func(t *testing.T, w *workload) {
		rollout := w.Rollout(harness.PausingAt(100), prePulls)
		before := w.runsOf("v1")
		w.setImage(nodes.RegistryAddress + "/app:mistyped")
		rollout.WaitMessage("cannot pull", "mistyped", "not found")
		w.StaysVersions("v1 v1 v1", 5*time.Second)
		rollout.Abort()
		w.waitNoHelpers()
		assert.Equal(t, before, w.runsOf("v1"))
	})
}

// The share is a matter of speed, so it is reported. What is asserted is its cause: no pod has to pull.
func TestPrePullFromASlowRegistry(t *testing.T) {
	w := deployConfigured(harness.New(t), "DaemonSet")
	update := func(tag string) []time.Duration {
		image, err := registry.Push(tag, slowPull)
		require.NoError(t, err)
		w.setImage(image)
		w.waitAll(tag)
		return w.downtimesBefore(tag)
	}
	plain := update("slow-1")
	w.Rollout("canary: {}", prePulls)
	prePulled := update("slow-2")
	w.waitNoHelpers()

	require.Len(t, plain, w.size)
	require.Len(t, prePulled, w.size)
	assert.Equal(t, w.size, w.pullsByPodsOf("slow-1"), "pulls by the pods of the plain update")
	assert.Zero(t, w.pullsByPodsOf("slow-2"), "pulls by the pods themselves")
	for _, change := range w.h.History().Changes {
		if helper, isPod := change.Object.(*corev1.Pod); isPod && helper.Labels[api.PrePullLabel] != "" {
			for _, container := range helper.Status.ContainerStatuses {
				assert.Nil(t, container.State.Running, "a container of pod %s ran", helper.Name)
				assert.True(t, container.State.Terminated == nil || container.State.Terminated.Reason == "StartError", "%v", container.State.Terminated)
			}
		}
	}

	share := slices.Max(prePulled).Seconds() / slices.Min(plain).Seconds()
	prePullFigures.Store(fmt.Sprintf("\nWith a registry that takes %s, a pod was down for %.1f to %.1f s in a plain rolling update, and for %.1f to %.1f s with prePull.\n"+
		"The longest of these is %.2f of the shortest of those. The target is at most %.2f, and is met: %t.\n", slowPull,
		slices.Min(plain).Seconds(), slices.Max(plain).Seconds(), slices.Min(prePulled).Seconds(), slices.Max(prePulled).Seconds(),
		share, targetDowntime, share <= targetDowntime))
}

// downtimesBefore returns, for each pod of a version, the time from the deletion of the one before it until it was ready.
func (w *workload) downtimesBefore(version string) (downtimes []time.Duration) {
	downSince := map[string]time.Time{}
	for _, change := range w.h.History().Changes {
		pod, isPod := change.Object.(*corev1.Pod)
		if !isPod || pod.Labels[api.PrePullLabel] != "" {
			continue
		}
		slot := guarantee.Slot(pod)
		switch since, isDown := downSince[slot]; {
		case pod.DeletionTimestamp != nil && !isDown:
			downSince[slot] = change.Seen
		case isDown && !strings.HasSuffix(harness.Version(*pod), "!"):
			if delete(downSince, slot); harness.Version(*pod) == version {
				downtimes = append(downtimes, change.Seen.Sub(since))
			}
		}
	}
	return downtimes
}

// pullsByPodsOf counts the workload's own pods that a kubelet has pulled a version for.
func (w *workload) pullsByPodsOf(version string) (count int) {
	pods := w.podsEverMade(version)
	for _, event := range w.h.Events("reason=Pulling") {
		if pod := pods[event.InvolvedObject.UID]; pod != nil && pod.Labels[api.PrePullLabel] == "" {
			count++
		}
	}
	return count
}

func printPrePullFigures() {
	if text, measured := prePullFigures.Load().(string); measured {
		fmt.Print(text)
	}
}
