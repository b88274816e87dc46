package hazards

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/cluster"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/harness"
)

func abortWithOurCLI(h *harness.H, name string) {
	h.T.Helper()
	output, err := h.Run(cluster.OurCLI, "abort", name)
	require.NoError(h.T, err, output)
	require.Equal(h.T, "rollout '"+name+"' aborted\n", output)
}

// waitRolledBack waits for an abort to have put every pod back, and requires that to last.
func waitRolledBack(rollout *harness.Rollout, workload *harness.Workload, versions string) {
	rollout.WaitPhase(harness.Degraded, "RolloutAborted")
	workload.WaitVersions(versions)
	workload.StaysVersions(versions, quiet)
	rollout.WaitPhase(harness.Degraded, "RolloutAborted")
}

func TestAnAbortRightAfterANewImageAbortsThatImage(t *testing.T) {
	h := harness.New(t)
	db := h.StatefulSet("db", 2, harness.Parallel)
	rollout := db.Rollout(harness.PausingAt(50))
	db.SetImage("v2")
	h.Patch(rolloutResource, "db", "status: {abort: true}", "status")
	waitRolledBack(rollout, db, "v1 v1")

	// The same template runs the steps after a revert.
	db.SetImage("v1")
	rollout.WaitPhase(harness.Healthy)
	db.SetImage("v2")
	rollout.WaitPausedAt(1)
}

func TestAnAbortBindsToItsTemplateWhileTheControllerIsDown(t *testing.T) {
	h := harness.New(t)
	controller := h.OwnController(cluster.ControllerOptions{})
	bare, recorded, fixed, again := h.StatefulSet("bare", 2, harness.Parallel), h.StatefulSet("recorded", 2, harness.Parallel),
		h.StatefulSet("fixed", 2, harness.Parallel), h.StatefulSet("again", 2, harness.Parallel)
	for _, workload := range []*harness.Workload{bare, recorded, fixed, again} {
		workload.Rollout(harness.PausingAt(50))
	}
	again.SetImage("v2")
	h.Rollout("again").Abort()
	waitRolledBack(h.Rollout("again"), again, "v1 v1")
	controller.Kill()

	bare.SetImage("v2")
	h.Rollout("bare").Abort()
	recorded.SetImage("v2")
	abortWithOurCLI(h, "recorded")
	fixed.SetImage("v2")
	abortWithOurCLI(h, "fixed")
	fixed.SetImage("v3")
	again.SetImage("v3")
	abortWithOurCLI(h, "again")
	restarts := again.Restarts()
	require.NoError(t, controller.Restart())

	h.Rollout("fixed").WaitPausedAt(1)
	assert.Equal(t, "v1 v3", fixed.Versions())
	for _, workload := range []*harness.Workload{bare, recorded, again} {
		waitRolledBack(h.Rollout(workload.Name), workload, "v1 v1")
	}
	assert.Empty(t, bare.Restarts())
	assert.Empty(t, recorded.Restarts())
	assert.Equal(t, restarts, again.Restarts())
}

func TestEditingTheStepsEndsNoAbort(t *testing.T) {
	h := harness.New(t)
	db := h.StatefulSet("db", 2, harness.Parallel)
	rollout := harness.PausedCanary(db, 50)
	rollout.Abort()
	db.WaitVersions("v1 v1")
	db.NewRollout(harness.PausingAt(50, 100))
	waitRolledBack(rollout, db, "v1 v1")
}

func TestAppendingAStepTakesNoPodBack(t *testing.T) {
	h := harness.New(t)
	db := h.StatefulSet("db", 3, harness.Parallel)
	rollout := db.Rollout(harness.PausingAt(34, 67))
	db.SetImage("v2")
	rollout.WaitPausedAt(1)
	rollout.Promote()
	rollout.WaitPausedAt(3)

	db.NewRollout(harness.PausingAt(34, 67, 100)).WaitPausedAt(3)
	rollout.Promote()
	rollout.WaitPausedAt(5)
	assert.Equal(t, map[string]int{"db-0": 1, "db-1": 1, "db-2": 1}, db.Restarts())
}
