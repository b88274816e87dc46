package holdpolicy

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/cluster"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/harness"
)

const (
	oneWay    = "resourcePlugin: {config: {onAbort: hold}}"
	twoPauses = "canary: {steps: [{setWeight: 34}, {pause: {}}, {setWeight: 67}, {pause: {}}]}"
)

// atSecondPause returns a set of three pods of which two are on v2, and its own controller.
func atSecondPause(h *harness.H, spec ...string) (*harness.Workload, *harness.Rollout, *cluster.Controller) {
	controller := h.OwnController(cluster.ControllerOptions{})
	db := h.StatefulSet("db", 3)
	rollout := db.Rollout(twoPauses, spec...)
	db.SetImage("v2")
	rollout.WaitPausedAt(1)
	rollout.Promote()
	rollout.WaitPausedAt(3)
	db.WaitVersions("v1 v2 v2")
	return db, rollout, controller
}

func TestSecondChangeCostsNoPod(t *testing.T) {
	h := harness.New(t)
	db, rollout, controller := atSecondPause(h)
	controller.Kill()
	db.SetImage("v3")
	db.StaysVersions("v1 v2 v2", 2*time.Second)

	require.NoError(t, controller.Restart())
	rollout.WaitPausedAt(1)
	db.WaitVersions("v1 v1 v3")
	assert.Equal(t, map[string]int{"db-1": 2, "db-2": 2}, db.Restarts())
}

func TestSecondChangeOfAOneWayUpdateDowngradesNoLostPod(t *testing.T) {
	t.Parallel()
	for name, fromTheStart := range map[string]bool{"from the start": true, "since the pause": false} {
		t.Run(name, func(t *testing.T) {
			h := harness.New(t)
			var spec []string
			if fromTheStart {
				spec = append(spec, oneWay)
			}
			db, rollout, controller := atSecondPause(h, spec...)
			rollout.Patch("spec: {" + oneWay + "}")
			rollout.WaitPausedAt(3)
			controller.Kill()

			db.SetImage("v3")
			db.StaysVersions("v1 v2 v2", 2*time.Second)
			h.DeletePod("db-1")
			db.WaitVersions("v1 v3 v2")

			require.NoError(t, controller.Restart())
			rollout.WaitPausedAt(1)
			db.WaitVersions("v1 v3 v3")
			assert.Equal(t, map[string]int{"db-1": 2, "db-2": 2}, db.Restarts())
			require.NoError(t, warns("HoldContested", false)(rollout.Get()))
			assert.Contains(t, db.StatefulSet().Annotations[api.OriginalStrategyAnnotation], "RollingUpdate")
		})
	}
}

// scaleToZero also waits for Kubernetes to have drawn its conclusions.
func scaleToZero(h *harness.H, db *harness.Workload) {
	db.Scale(0)
	h.Eventually(func() error {
		set := db.StatefulSet()
		return harness.Equal("the set is empty", set.Status.ObservedGeneration == set.Generation && set.Status.Replicas == 0, true)
	})
}

func podsEverOn(h *harness.H, version string) int {
	seen := map[string]bool{}
	for _, change := range h.History().Changes {
		if pod, isPod := change.Object.(*corev1.Pod); isPod && pod.Spec.Containers[0].Image == "app:"+version {
			seen[string(pod.UID)] = true
		}
	}
	return len(seen)
}

func TestScaleToZeroAfterAnAbortStartsNothingAborted(t *testing.T) {
	h := harness.New(t)
	db := h.StatefulSet("db", 2)
	rollout := db.Rollout(halfThenPause)
	db.SetImage("v2")
	rollout.WaitPausedAt(1)
	rollout.Abort()
	db.WaitVersions("v1 v1")

	scaleToZero(h, db)
	db.Scale(2)
	db.WaitVersions("v1 v1")
	assert.Equal(t, 1, podsEverOn(h, "v2"), "only the canary may have run it")
}

func TestScaleToZeroStillLetsAnUpdateBePromoted(t *testing.T) {
	h := harness.New(t)
	controller := h.OwnController(cluster.ControllerOptions{})
	db := h.StatefulSet("db", 2)
	rollout := db.Rollout(halfThenPause)
	scaleToZero(h, db)
	db.SetImage("v2")
	rollout.WaitPausedAt(1)
	rollout.Promote()
	rollout.WaitPhase(harness.Healthy)
	h.Eventually(func() error {
		status := db.StatefulSet().Status
		return harness.Equal("the current revision", status.CurrentRevision, status.UpdateRevision)
	})

	controller.Kill()
	db.Scale(2)
	db.WaitVersions("v2 v2")
	assert.Equal(t, 2, podsEverOn(h, "v1"))
}
