package plugins_test

import (
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/cluster"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/harness"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/kubelet"
)

// emptyRollout makes a Rollout for the sample, on a ConfigMap of its own that nothing follows.
func emptyRollout(h *harness.H, name, plugin string) *harness.Rollout {
	h.T.Helper()
	h.Apply(fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, metadata: {name: %s}}", name))
	return h.NewRollout(name, through(plugin), "strategy: {canary: {}}",
		fmt.Sprintf("resourcePlugin: {workloadRef: {apiVersion: v1, kind: ConfigMap, name: %s}}", name))
}

func TestAnUnusablePluginDegradesOnlyItsOwnRollouts(t *testing.T) {
	h := harness.New(t)
	for name, message := range map[string][]string{
		"unlisted": {`"test/unlisted" is unknown`, "example/settings", "statefulset", "resourcePlugins"},
		"missing":  {"/missing", "404", "will try again"},
		"altered":  {location("statefulset"), "sha256"},
		"disabled": {"is disabled"},
		"future":   {location("future"), "protocol version"},
	} {
		ro := emptyRollout(h, name, name)
		assert.Empty(t, ro.WaitInvalid(message...).Finalizers)
		ro.Delete()
	}
	applySettings(h).WaitPhase(harness.Healthy)
}

func TestARolloutRecoversWhenInitSucceeds(t *testing.T) {
	h := harness.New(t)
	ro := emptyRollout(h, "late", "late")
	ro.WaitInvalid(location("late"), "failed in Init")
	require.NoError(t, os.WriteFile(filepath.Join(scratch, "repaired"), nil, 0o600))
	ro.WaitPhase(harness.Healthy)
}

func TestARolloutRecoversWhenItsPluginCanBeDownloaded(t *testing.T) {
	h := harness.New(t)
	ro := emptyRollout(h, "offline", "offline")
	ro.WaitInvalid("/offline", "503")
	serverRecovered.Store(true)
	recovered := time.Now()
	ro.WaitPhase(harness.Healthy)
	assert.Less(t, time.Since(recovered), 30*time.Second)
}

// interruptUpdate signals a plugin while a pod is being replaced, and requires the update to end as if it had not.
func interruptUpdate(h *harness.H, plugin string, signal syscall.Signal) {
	h.T.Helper()
	db := h.StatefulSet("db", 3, harness.Parallel, func(set *appsv1.StatefulSet) {
		set.Spec.Template.Annotations = map[string]string{kubelet.StartupAnnotation: "1s"}
	})
	ro := db.Rollout(`canary: {steps: [{setWeight: 67}, {pause: {}}]}`, through(plugin))
	first := processOf(h, plugin)

	db.SetImage("v2")
	h.Eventually(func() error { return harness.Contains("pods", db.Versions(), "v2") })
	require.NoError(h.T, syscall.Kill(first, signal))
	ro.WaitPausedAt(1)
	assert.Equal(h.T, "v1 v2 v2", db.Versions())
	ro.Promote()
	ro.WaitPhase(harness.Healthy)

	assert.Equal(h.T, "v2 v2 v2", db.Versions())
	assert.Equal(h.T, map[string]int{"db-0": 1, "db-1": 1, "db-2": 1}, db.Restarts())
	assert.NotEqual(h.T, first, processOf(h, plugin))
	assert.ErrorIs(h.T, syscall.Kill(first, 0), syscall.ESRCH)
	for _, change := range h.History().Changes {
		if rollout, isRollout := change.Object.(*api.Rollout); isRollout {
			assert.NotEqual(h.T, harness.Degraded, rollout.Status.Phase, rollout.Status.Message)
		}
	}
}

func TestAnUpdateSurvivesAKilledPlugin(t *testing.T) {
	interruptUpdate(harness.New(t), "killed", syscall.SIGKILL)
}

func TestAnUpdateSurvivesAFrozenPlugin(t *testing.T) {
	h := harness.New(t)
	controller := h.OwnController(cluster.ControllerOptions{
		Args: []string{"--resource-plugin-timeout=4s"},
		// Only --kubeconfig says where the cluster is.
		Env: []string{"KUBECONFIG=" + filepath.Join(scratch, "no-such-kubeconfig")},
	})
	interruptUpdate(h, "frozen", syscall.SIGSTOP)

	last := processOf(h, "frozen")
	controller.Stop()
	assert.ErrorIs(t, syscall.Kill(last, 0), syscall.ESRCH, "the plugin outlived the controller")
}

func TestAFrozenPluginDoesNotStarveOthers(t *testing.T) {
	h := harness.New(t)
	emptyRollout(h, "first", "greedy").WaitPhase(harness.Healthy)
	frozen := processOf(h, "greedy")
	require.NoError(t, syscall.Kill(frozen, syscall.SIGSTOP))
	var stuck []*harness.Rollout
	for i := range 3 * workers {
		stuck = append(stuck, emptyRollout(h, fmt.Sprint("stuck-", i), "greedy"))
	}

	s := applySettings(h)
	db := h.StatefulSet("db", 2, harness.Parallel)
	builtIn := db.Rollout(`canary: {steps: [{setWeight: 50}, {pause: {}}]}`)
	s.WaitPhase(harness.Healthy)
	s.edit("v2")
	db.SetImage("v2")
	s.WaitPausedAt(1)
	builtIn.WaitPausedAt(1)

	for _, ro := range stuck {
		assert.Empty(t, ro.Get().Status.StableRS)
	}
	require.NoError(t, syscall.Kill(frozen, syscall.SIGCONT))
	for _, ro := range stuck {
		ro.WaitPhase(harness.Healthy)
	}
}
