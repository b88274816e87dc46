package application_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"

	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/database"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/harness"
)

func TestAnAbortTakesFailingPodsFirstWithinABudget(t *testing.T) {
	f := newSet(t, 3)
	f.pauseWithAllUpdated(harness.CaughtUp)
	f.budget("maxUnavailable: 0")
	f.db.Lag("db-0:v2")
	f.rollout.Abort()
	f.rollout.WaitMessage("PodDisruptionBudget")
	f.staysStopped("")
	f.budget("maxUnavailable: 1")
	f.waitAborted()
	assert.Equal(t, "db-0:v2 db-2:v2 db-1:v2", f.stopped())
}

func TestAnAbortTakesAFailingPodFirstWithoutAPause(t *testing.T) {
	f := newSet(t, 3)
	f.db.Lag("db-0:v2")
	f.update(harness.PausingAt(100), harness.CaughtUp)
	f.workload.WaitVersions("v2 v2 v2")
	f.rollout.WaitMessage("caught-up", "db-0")
	f.db.Forget()
	f.rollout.Abort()
	f.waitAborted()
	assert.Equal(t, "db-0:v2 db-2:v2 db-1:v2", f.stopped())
}

func TestAnAbortCountsOnlyTheChecksOfPodsThatAreBack(t *testing.T) {
	f := newSet(t, 3)
	f.pauseWithAllUpdated(harness.CaughtUp)
	f.db.Lag("*:v2")
	catchUp := f.db.Lag("*:v1")
	f.rollout.Abort()
	f.workload.WaitCount(map[string]int{"v1": 1, "v2": 2})
	f.rollout.WaitMessage("caught-up")
	f.staysStopped(f.stopped())
	assert.Len(t, f.db.Events("*", database.Stopped), 1)
	catchUp()
	f.waitAborted()
}

func TestNoCallBlocksAnAbortForGood(t *testing.T) {
	t.Parallel()
	const short = "timeout: 2s"
	for name, c := range map[string]struct {
		fields  []string
		path    string
		handler http.HandlerFunc
	}{
		"check":    {[]string{with(harness.CaughtUp, short)}, "/status", database.Fail},
		"role":     {[]string{with(harness.ByRole, short)}, "/status", database.Hang},
		"handover": {[]string{harness.ByRole, with(harness.Switchover, short)}, "/switchover", database.Fail},
		"before":   {[]string{with(harness.Drain, short)}, "/drain", database.Hang},
		"after":    {[]string{with(harness.Undrain, short)}, "/undrain", database.Fail},
	} {
		t.Run(name, func(t *testing.T) {
			f := newSet(t, 2)
			f.pauseWithAllUpdated(c.fields...)
			f.db.Handle("*", c.path, c.handler)
			aborted := time.Now()
			f.rollout.Abort()
			f.waitAborted()
			assert.Greater(t, f.db.Events("*", database.Stopped)[1].At.Sub(aborted), 2*time.Second, "the call was given its time")
			assert.Equal(t, corev1.EventTypeWarning, f.rollout.WaitEvent("ApplicationTimeout").Type)
		})
	}
}

func TestAnAbortHandsOverToThePodThatIsHealthy(t *testing.T) {
	t.Parallel()
	for behind, healthy := range map[string]string{"db-0:v1": "db-1:v1", "db-1:v1": "db-0:v1"} {
		t.Run(healthy, func(t *testing.T) {
			f := newSet(t, 3)
			f.pauseWithAllUpdated(harness.ByRole, with(harness.CaughtUp, "timeout: 2s"), harness.Switchover)
			f.db.Lag(behind)
			f.rollout.Abort()
			f.waitAborted()
			assert.Equal(t, healthy, f.successor())
		})
	}
}

func TestAnAbortFollowsTheLastValidBlock(t *testing.T) {
	f := newSet(t, 2)
	f.pauseWithAllUpdated(harness.ByRole, harness.Switchover)
	f.rollout.Patch(`spec: {resourcePlugin: {application: {leader: {condition: "result.role =="}}}}`)
	f.rollout.WaitInvalid("leader.condition")
	f.rollout.Abort()
	f.waitAborted()
	f.waitStory("stop db-0:v2", "POST /switchover db-1:v2", "lead db-0:v1", "stop db-1:v2")
}

func TestAnAbortOutlastsTheLossOfItsSecret(t *testing.T) {
	f := newSet(t, 2)
	f.secret(true, map[string]string{"token": token})
	f.pauseWithAllUpdated(bearer, with(harness.ByRole, "timeout: 1s"))
	f.Kubectl("delete", "secret", "db")
	f.waitRoles("", "db-0 db-1")
	f.rollout.Abort()
	f.waitAborted()
}

func TestAOneWayAbortTakesNoPodAndARetryGoesOn(t *testing.T) {
	f := newSet(t, 3)
	f.rollout = f.workload.Rollout(harness.PausingAt(34), "resourcePlugin: {config: {onAbort: hold}}", harness.Application(harness.ByRole, harness.Switchover))
	f.workload.SetImage("v2")
	f.rollout.WaitPausedAt(1)
	f.rollout.Abort()
	f.rollout.WaitPhase(harness.Degraded)
	f.DeletePod("db-1")
	f.waitFor("db-1:v2", database.Stopped)
	f.workload.WaitVersions("v1 v2 v1")

	f.rollout.Retry()
	f.rollout.WaitPausedAt(1)
	f.rollout.Promote()
	f.waitUpdated()
	f.waitStory("stop db-1:v1", "stop db-1:v2", "stop db-0:v1", "POST /switchover db-2:v1", "lead "+f.successor(), "stop db-2:v1")
}

// A revert ends the update, and an abort with it. The canary here answers nothing, so only an abort gets past it.
func TestAnAbortCountsBeforeAndAfterARevert(t *testing.T) {
	t.Parallel()
	stuckCanary := func(t *testing.T) *fixture {
		const timeout = "timeout: 3s"
		f := newSet(t, 3)
		f.db.CutOff("*:v2")
		f.update(harness.PausingAt(34), with(harness.ByRole, timeout), with(harness.Undrain, timeout))
		f.rollout.WaitMessage("undrain", "db-1")
		return f
	}
	waitBack := func(f *fixture) {
		f.waitAllOn("v1")
		f.rollout.WaitPhase(harness.Healthy)
		assert.Equal(f.T, "db-1:v1 db-1:v2", f.stopped())
		f.Eventually(func() error {
			return harness.Equal("the abort has ended", f.rollout.Get().PluginStatus.Application.RevertAbortedAt == nil, true)
		})
	}
	t.Run("before", func(t *testing.T) {
		f := stuckCanary(t)
		f.rollout.Abort()
		f.rollout.WaitPhase(harness.Degraded)
		f.workload.SetImage("v1")
		waitBack(f)
	})
	t.Run("after", func(t *testing.T) {
		f := stuckCanary(t)
		f.workload.SetImage("v1")
		f.rollout.WaitMessage("an abort would remove")
		assert.Equal(t, "db-1:v1", f.stopped())
		f.rollout.Abort()
		waitBack(f)
	})
}

func TestAOneWayCanaryThatLeadsStillGoesLastAfterASecondChange(t *testing.T) {
	f := newSet(t, 4)
	f.rollout = f.workload.Rollout(harness.PausingAt(50), "resourcePlugin: {config: {onAbort: hold}}", harness.Application(harness.ByRole, harness.Switchover))
	f.workload.SetImage("v2")
	f.rollout.WaitPausedAt(1)
	f.db.SetLeaders("db-2")
	f.workload.SetImage("v3")
	f.workload.WaitVersions("v1 v3 v2 v3")
	f.rollout.WaitPausedAt(1)
	f.rollout.Promote()
	f.waitAllOn("v3")
	f.rollout.WaitPhase(harness.Healthy)
	assert.Contains(t, f.successor(), ":v3")
	assert.Regexp(t, "db-0:v1 db-2:v2$", f.stopped())
}
