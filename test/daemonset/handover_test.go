package daemonset

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/cluster"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/harness"
)

func patient(set *appsv1.DaemonSet) {
	set.Spec.Template.Spec.TerminationGracePeriodSeconds = new(int64(600))
}

func isGated(pod corev1.Pod) bool { return len(pod.Spec.SchedulingGates) > 0 }

// halfwayBack stops a rollback with the stable pod waiting for the canary, which shuts down when told to.
func halfwayBack(h *harness.H) (agent *harness.Workload, rollout *harness.Rollout, finishShutdown func()) {
	h.T.Helper()
	agent, rollout = pausedCanary(h, 2, 50, withHostPort, patient)
	canary := &agent.Pods()[0]
	setTermination(h, canary, "10m")
	rollout.Abort()
	agent.WaitCount(map[string]int{"v2!": 1, "v1!": 1, "v1": 1})
	require.True(h.T, slices.ContainsFunc(agent.Pods(), isGated))
	return agent, rollout, func() { setTermination(h, canary, "0s") }
}

// The new controller has not seen the stable pod beside the old one, so it must make sure with a twin.
func TestControllerDiesBeforeReleasingTheStablePod(t *testing.T) {
	h := harness.New(t)
	controller := h.OwnController(cluster.ControllerOptions{})
	agent, _, finishShutdown := halfwayBack(h)
	controller.Kill()
	finishShutdown()
	agent.WaitVersions("v1! v1")
	agent.StaysVersions("v1! v1", quiet)
	stable, since := agent.Pods()[0], len(h.History().Changes)

	require.NoError(t, controller.Restart())
	agent.WaitVersions("v1 v1")

	assert.Equal(t, stable.UID, agent.Pods()[0].UID)
	var story []string
	for _, change := range h.History().Changes[since:] {
		switch pod, isPod := change.Object.(*corev1.Pod); {
		case isPod && pod.UID != stable.UID:
			assert.True(t, isGated(*pod), "the twin must never start")
			story = append(story, fmt.Sprint("twin gone: ", change.Deleted))
		case isPod && !isGated(*pod):
			story = append(story, "released")
		}
	}
	assert.Equal(t, []string{"twin gone: false", "twin gone: true", "released"}, slices.Compact(story))
}

// The test removes the pods itself, which leaves what a controller that died before its next write would.
func TestControllerDiesBeforeCreatingTheStablePod(t *testing.T) {
	h := harness.New(t)
	controller := h.OwnController(cluster.ControllerOptions{})
	agent, rollout := pausedCanary(h, 2, 100, withHostPort, patient)
	slow, quick := &agent.Pods()[0], &agent.Pods()[1]
	setTermination(h, slow, "10m")

	controller.Kill()
	rollout.Abort()
	h.DeletePod(slow.Name)
	h.DeletePod(quick.Name)
	agent.WaitVersions("v2! v2")

	require.NoError(t, controller.Restart())
	agent.WaitCount(map[string]int{"v2!": 1, "v1!": 1, "v2": 1})
	setTermination(h, slow, "0s")
	agent.WaitVersions("v1 v1")
	assert.Equal(t, 2, agent.Restarts()[slow.Spec.NodeName], "the slow node should never have started v2 again")
}

func TestInvalidRolloutStillReleasesTheStablePod(t *testing.T) {
	for name, mistake := range map[string]string{
		"config":   `spec: {resourcePlugin: {config: {onAbort: hodl}}}`,
		"strategy": `spec: {strategy: {canary: {steps: [{setWeight: 500}]}}}`,
	} {
		t.Run(name, func(t *testing.T) {
			h := harness.New(t)
			agent, rollout, finishShutdown := halfwayBack(h)

			rollout.Patch(mistake)
			rollout.WaitInvalid()
			finishShutdown()
			agent.WaitVersions("v1 v1")
		})
	}
}

func TestDeletedRolloutReleasesTheStablePodAndLeavesTheHoldOn(t *testing.T) {
	h := harness.New(t)
	agent, rollout, finishShutdown := halfwayBack(h)

	h.Kubectl("delete", "rollout", "agent", "--wait=false")
	h.Stays(quiet, func() error { return harness.Equal("gated", slices.ContainsFunc(agent.Pods(), isGated), true) })
	finishShutdown()
	h.Kubectl("wait", "--for=delete", "rollout/agent", "--timeout=2m")

	agent.WaitVersions("v1 v1")
	rollout.WaitEvent("HoldLeftOn")
	assert.Equal(t, appsv1.OnDeleteDaemonSetStrategyType, agent.DaemonSet().Spec.UpdateStrategy.Type)
}
