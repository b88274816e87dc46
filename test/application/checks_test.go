package application_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/database"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/harness"
)

func TestChecksHoldBetweenPodsAndAtTheEnd(t *testing.T) {
	f := newSet(t, 3)
	// A pod's own check does not keep it from being taken, and the timeout is for an abort only.
	f.db.Lag("db-2:v1")
	first, last := f.db.Lag("db-2:v2"), f.db.Lag("db-0:v2")
	f.update(noSteps, with(harness.CaughtUp, "timeout: 1s"))
	f.rollout.WaitMessage("caught-up", "db-2")
	f.staysStopped("db-2:v1")
	assert.Equal(t, "v1 v1 v2", f.workload.Versions())

	first()
	f.workload.WaitVersions("v2 v2 v2")
	f.rollout.WaitMessage("caught-up", "db-0")
	f.Stays(twoProbes, func() error { return notYetStable(f.rollout.Get()) })
	last()
	f.waitUpdated()
	assert.Equal(t, "db-2:v1 db-1:v1 db-0:v1", f.stopped())
}

func notYetStable(rollout *api.Rollout) error {
	return harness.Equal("the new revision is the stable one", rollout.Status.StableRS == rollout.Status.CurrentPodHash, false)
}

func TestAStablePodThatFailsACheckKeepsTheOthersAndIsNotBroken(t *testing.T) {
	f := newSet(t, 3)
	catchUp := f.db.Lag("db-0")
	f.update(noSteps, harness.CaughtUp)
	f.rollout.WaitMessage("caught-up", "db-0")
	f.staysStopped("")
	catchUp()
	f.waitUpdated()
}

func TestAStepEndsOnlyWhenTheChecksHoldOnAll(t *testing.T) {
	f := newSet(t, 2)
	catchUp := f.db.Lag("*:v2")
	f.update(harness.PausingAt(50), harness.CaughtUp)
	f.workload.WaitVersions("v1 v2")
	f.rollout.WaitMessage("caught-up", "db-1")
	f.rollout.StaysAt(harness.Progressing, 0, twoProbes)
	catchUp()
	f.rollout.WaitPausedAt(1)
	f.rollout.Promote()
	f.waitUpdated()
}

func TestACheckMustHaveHeldWithoutABreak(t *testing.T) {
	const hold = 4 * time.Second
	f := newSet(t, 2)
	f.update(noSteps, with(harness.CaughtUp, "for: "+hold.String()))
	f.waitFor("db-1:v2", "GET /status")
	catchUp := f.db.Lag("db-1:v2")
	f.waitForCount("db-1:v2", "GET /status", len(f.db.Events("db-1:v2", "GET /status"))+2)
	caughtUp := time.Now()
	catchUp()
	assert.GreaterOrEqual(t, f.waitFor("db-0", database.Stopped).At.Sub(caughtUp), hold)
	f.waitUpdated()
}

func TestEachCheckAsksItsOwnPods(t *testing.T) {
	f := newSet(t, 3)
	asked := func(path string) []string {
		return slices.Compact(slices.Sorted(strings.FieldsSeq(members(f.db.Events("*", "GET "+path)))))
	}
	mendFollower, mendLeader := f.db.Handle("db-0", "/followers", database.Fail), f.db.Handle("db-2", "/leaders", database.Fail)
	f.update(noSteps, harness.ByRole, "connection: {port: http}", `checks: [
  {name: of-followers, http: {path: /followers}, pods: followers},
  {name: of-leaders, http: {path: /leaders}, pods: leaders},
  {name: of-one, http: {path: /once}, pods: once},
  {name: of-all, http: {path: /all}}]`)
	f.rollout.WaitMessage("of-followers", "db-0")
	mendFollower()
	f.rollout.WaitMessage("of-leaders", "db-2")
	f.staysStopped("")
	assert.Subset(t, []string{"db-0:v1", "db-1:v1"}, asked("/followers"))
	assert.Equal(t, []string{"db-2:v1"}, asked("/leaders"))
	assert.Len(t, asked("/once"), 1)
	assert.Subset(t, asked("/all"), []string{"db-0:v1", "db-2:v1"})

	mendOne := f.db.Handle("*", "/once", database.Fail)
	f.waitForCount("*", "GET /once", len(f.db.Events("*", "GET /once"))+2)
	mendLeader()
	f.rollout.WaitMessage("of-one")
	f.staysStopped("")
	mendOne()
	f.waitUpdated()
}

func TestPromoteFullSkipsStepsButNotChecks(t *testing.T) {
	f := newSet(t, 3)
	catchUp := f.db.Lag("*:v2")
	f.update(harness.PausingAt(34, 67), harness.ByRole, harness.CaughtUp, harness.Switchover)
	f.rollout.WaitMessage("caught-up", "db-1")
	f.rollout.PromoteFull()
	f.staysStopped("db-1:v1")
	catchUp()
	f.waitUpdated()
	f.waitStory("stop db-1:v1", "stop db-0:v1", "POST /switchover db-2:v1", "lead "+f.successor(), "stop db-2:v1")
}

func TestTheProgressDeadlineRunsWhileACheckFails(t *testing.T) {
	f := newSet(t, 2)
	f.db.Lag("*:v2")
	f.update(noSteps, harness.CaughtUp)
	f.rollout.WaitMessage("caught-up", "db-1")
	f.rollout.Patch("spec: {progressDeadlineSeconds: 2}")
	f.rollout.WaitPhase(harness.Degraded, "ProgressDeadlineExceeded", "caught-up")
	f.rollout.Patch("spec: {progressDeadlineAbort: true}")
	f.waitAborted()
	assert.Equal(t, "db-1:v1 db-1:v2", f.stopped())
}

func TestAnUnreachablePodPointsToNetworkPolicies(t *testing.T) {
	t.Parallel()
	for name, spoil := range map[string]func(*database.Database) (mend func()){
		"refused": func(db *database.Database) func() { return db.CutOff("db-0") },
		"silent":  func(db *database.Database) func() { return db.Handle("db-0", "/status", database.Hang) },
	} {
		t.Run(name, func(t *testing.T) {
			f := newSet(t, 2)
			mend := spoil(f.db)
			f.update(noSteps, harness.CaughtUp)
			f.rollout.WaitMessage("caught-up", "db-0", "NetworkPolic")
			assert.Empty(t, f.stopped())
			mend()
			f.waitUpdated()
		})
	}
}

func TestAnotherTemplateReplacesPodsThatFailACheck(t *testing.T) {
	t.Parallel()
	for _, version := range []string{"v1", "v3"} {
		t.Run(version, func(t *testing.T) {
			f := newSet(t, 3)
			f.update(harness.PausingAt(67), harness.ByRole, harness.CaughtUp, harness.Switchover)
			f.rollout.WaitPausedAt(1)
			f.db.Lag("*:v2")
			f.workload.SetImage(version)
			f.workload.WaitVersions(version + " " + version + " v1")
			assert.Equal(t, []string{"db-2:v1"}, f.db.Leaders())
			f.workload.SetImage("v1")
			f.waitAllOn("v1")
		})
	}
}

func TestARestartWaitsForChecks(t *testing.T) {
	f := newSet(t, 2)
	f.adopt(noSteps, harness.CaughtUp)
	catchUp := f.db.Lag("db-1")
	f.rollout.Restart()
	f.rollout.WaitMessage("caught-up", "db-1")
	f.staysStopped("db-1:v1")
	catchUp()
	f.staysStopped("db-1:v1 db-0:v1")
}
