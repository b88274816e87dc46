package hazards

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/harness"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/kubelet"
)

const (
	flapping = "v2-" + kubelet.ImageFlapping
	// crashDeadline leaves a loaded machine time to replace a pod.
	crashDeadline = "{progressDeadlineSeconds: 12, progressDeadlineAbort: true}"
)

// crashOnce crashes a running pod, which then stays up.
func crashOnce(h *harness.H, pod string) {
	h.Patch(corev1.SchemeGroupVersion.WithResource("pods"), pod,
		fmt.Sprintf(`metadata: {annotations: {%s: 0s, %s: "1"}}`, kubelet.CrashAfterAnnotation, kubelet.CrashesAnnotation))
}

func TestACrashLoopOutlastsATimedPauseAndIsAborted(t *testing.T) {
	const (
		canary    = "canary: {steps: [{setWeight: 34}, {pause: {duration: 6s}}]}"
		blueGreen = "blueGreen: {activeService: active, previewReplicaCount: 1, autoPromotionSeconds: 6}"
	)
	for name, c := range map[string]struct {
		kind, strategy, config string
		podsMoved              int
	}{
		"statefulset": {"StatefulSet", canary, "{}", 1},
		"daemonset":   {"DaemonSet", canary, "{}", 1},
		"in place":    {"StatefulSet", blueGreen, "{blueGreen: inPlace}", 1},
		"preview set": {"StatefulSet", blueGreen, "{blueGreen: sideBySide}", 0},
	} {
		t.Run(name, func(t *testing.T) {
			h := harness.New(t)
			h.Service("active", "db")
			db := h.Workload(c.kind, "db")
			if c.kind == "DaemonSet" {
				h.DaemonSet("db", 3)
			} else {
				h.StatefulSet("db", 3, harness.Parallel)
			}
			rollout := db.Rollout(c.strategy, crashDeadline, "resourcePlugin: {config: "+c.config+"}")
			stable := rollout.Get().Status.StableRS

			db.SetImage(flapping)
			aborted := rollout.WaitPhase(harness.Degraded, "RolloutAborted", "timed out", "db-", "restarts)")
			assert.Equal(t, stable, aborted.Status.StableRS)
			db.WaitVersions("v1 v1 v1")
			assert.Len(t, db.Restarts(), c.podsMoved)
		})
	}
}

func TestTheDeadlineFiresWhenOneContainerKeepsCrashing(t *testing.T) {
	h := harness.New(t)
	db := h.StatefulSet("db", 2, harness.Parallel, func(set *appsv1.StatefulSet) {
		set.Spec.Template.Spec.Containers = append(set.Spec.Template.Spec.Containers, corev1.Container{Name: "proxy", Image: "proxy:v1"})
	})
	// Only minReadySeconds protects before the first crash.
	rollout := db.Rollout("canary: {}", "{progressDeadlineSeconds: 10, minReadySeconds: 4}")

	db.SetImage(flapping)
	rollout.WaitPhase(harness.Degraded, "ProgressDeadlineExceeded", "db-1 has crashed", "restarts)")
	assert.Equal(t, map[string]int{"db-1": 1}, db.Restarts())

	rollout.ChangeAgain(db, "v3")
	db.WaitVersions("v3 v3")
	rollout.WaitPhase(harness.Healthy)
}

func TestOneCrashOnlyDelaysAnUpdateWhateverTheDeadline(t *testing.T) {
	h := harness.New(t)
	db := h.StatefulSet("db", 2, harness.Parallel)
	rollout := harness.PausedCanary(db, 50, crashDeadline, "resourcePlugin: {config: {steadySeconds: 16}}")

	crashOnce(h, "db-1")
	rollout.WaitMessage("db-1 has crashed (1 restart)")
	rollout.Promote()
	db.StaysVersions("v1 v2", 3*time.Second)
	db.WaitVersions("v2 v2")
	rollout.WaitPhase(harness.Healthy)

	crashOnce(h, "db-0")
	h.Eventually(func() error {
		return harness.Equal("restarts", h.Pod("db-0").Status.ContainerStatuses[0].RestartCount, 1)
	})
	rollout.Wait(func(r *api.Rollout) error { return harness.Equal("available", r.Status.AvailableReplicas, 2) })
	rollout.StaysAt(harness.Healthy, 2, quiet)
}

func TestAnUnsteadyPodSlowsNoRestartOrAbort(t *testing.T) {
	h := harness.New(t)
	db := h.StatefulSet("db", 3, harness.Parallel)
	rollout := harness.PausedCanary(db, 67, "resourcePlugin: {config: {steadySeconds: 3600}}")
	crashBoth := func() {
		crashOnce(h, "db-1")
		crashOnce(h, "db-2")
		rollout.WaitMessage("(1 restart) and 1 more have crashed")
	}

	crashBoth()
	rollout.Restart()
	rollout.Wait(func(r *api.Rollout) error { return harness.Equal("restarted", r.Status.RestartedAt != nil, true) })
	db.WaitVersions("v1 v2 v2")

	crashBoth()
	rollout.Abort()
	db.WaitVersions("v1 v1 v1")
}

func TestSteadySecondsZeroLetsACrashedPodThrough(t *testing.T) {
	h := harness.New(t)
	db := h.StatefulSet("db", 2, harness.Parallel)
	rollout := db.Rollout("canary: {steps: [{setWeight: 50}, {pause: {duration: 4s}}]}", "resourcePlugin: {config: {steadySeconds: 0}}")
	stable := rollout.Get().Status.StableRS

	db.SetImage(flapping)
	h.Eventually(func() error { return harness.Equal("db-0 was replaced", db.Restarts()["db-0"], 1) })
	assert.NotEqual(t, stable, rollout.Get().Status.CurrentPodHash)
}
