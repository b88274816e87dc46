package application_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	pluginapi "github.com/argoproj-labs/rollouts-resource-plugin/pkg/apis/resourceplugin/v1alpha1"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/database"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/harness"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/kubelet"
)

func (f *fixture) waitRoles(leaders, unknown string) {
	f.T.Helper()
	f.rollout.Wait(func(rollout *api.Rollout) error {
		roles := ptr.Deref(ptr.Deref(rollout.PluginStatus.Application, pluginapi.ApplicationStatus{}).Roles, pluginapi.Roles{})
		return harness.Equal("leaders and unknown roles", fmt.Sprint(roles.Leaders, roles.Unknown), "["+leaders+"] ["+unknown+"]")
	})
}

func TestLeaderGoesLastInAnUpdateAndInItsAbort(t *testing.T) {
	t.Parallel()
	for name, policy := range map[string]func(*appsv1.StatefulSet){"ordered": ordered, "parallel": harness.Parallel} {
		t.Run(name, func(t *testing.T) {
			f := newSet(t, 3, policy)
			f.update(harness.PausingAt(34, 99, 100), harness.ByRole, harness.CaughtUp, harness.Switchover)
			f.rollout.WaitPausedAt(1)
			assert.Equal(t, "v1 v2 v1", f.workload.Versions())
			f.waitRoles("db-2", "")
			f.rollout.Promote()
			f.rollout.WaitPausedAt(3)
			assert.Equal(t, "v2 v2 v1", f.workload.Versions())
			f.rollout.Promote()
			f.rollout.WaitPausedAt(5)
			leader := f.successor()
			f.waitStory("stop db-1:v1", "stop db-0:v1", "POST /switchover db-2:v1", "lead "+leader, "stop db-2:v1")

			f.db.Forget()
			f.rollout.Abort()
			f.waitAborted()
			follower := map[string]string{"db-0:v2": "db-1:v2", "db-1:v2": "db-0:v2"}[leader]
			f.waitStory("stop db-2:v2", "stop "+follower, "POST /switchover "+leader, "lead "+f.successor(), "stop "+leader)
		})
	}
}

func TestLeaderGoesLastInARestart(t *testing.T) {
	f := newSet(t, 3)
	f.adopt(noSteps, harness.ByRole, harness.CaughtUp, harness.Switchover)
	f.rollout.Restart()
	f.waitStory("stop db-1:v1", "stop db-0:v1", "POST /switchover db-2:v1", "lead "+f.successor(), "stop db-2:v1")
	f.workload.WaitVersions("v1 v1 v1")
	f.rollout.WaitPhase(harness.Healthy)
	assert.Equal(t, map[string]int{"db-0": 1, "db-1": 1, "db-2": 1}, f.workload.Restarts())
}

func TestALostPodComesBackOnTheStableRevisionBesideAPinnedCanary(t *testing.T) {
	f := newSet(t, 3)
	f.update(harness.PausingAt(34), harness.ByRole, harness.Switchover)
	f.rollout.WaitPausedAt(1)
	f.DeletePod("db-0")
	f.staysStopped("db-1:v1 db-0:v1")
	f.workload.WaitVersions("v1 v2 v1")

	// The canary itself may come back stable, but then the step has to get a follower again.
	f.DeletePod("db-1")
	f.waitFor("db-1:v2", database.Stopped)
	f.workload.WaitCount(map[string]int{"v1": 2, "v2": 1})
	assert.Equal(t, []string{"db-2:v1"}, f.db.Leaders())
	f.rollout.Abort()
	f.waitAborted()
}

func TestABadCanaryChangesNoLeader(t *testing.T) {
	f := newSet(t, 3)
	f.adopt(harness.PausingAt(34), harness.ByRole, harness.CaughtUp, harness.Switchover)
	f.workload.SetImage("v2-crashloop")
	f.workload.WaitVersions("v1 v2-crashloop! v1")
	f.rollout.Abort()
	f.waitAborted()
	f.waitStory("stop db-1:v1", "stop db-1:v2-crashloop")
}

func TestACanaryThatBecomesLeaderStillCounts(t *testing.T) {
	f := newSet(t, 3)
	f.update(harness.PausingAt(34, 67), harness.ByRole, harness.Switchover)
	f.rollout.WaitPausedAt(1)
	f.db.SetLeaders("db-1")
	f.waitRoles("db-1", "")
	f.staysStopped("db-1:v1")

	f.rollout.Promote()
	f.rollout.WaitPausedAt(3)
	assert.Equal(t, "v1 v2 v2", f.workload.Versions())
	f.rollout.Abort()
	f.waitAborted()
	f.waitStory("stop db-1:v1", "stop db-2:v1", "stop db-2:v2", "POST /switchover db-1:v2", "lead "+f.successor(), "stop db-1:v2")
}

func TestRolesAreReadAgainBeforeEachPod(t *testing.T) {
	f := newSet(t, 3)
	letGo := f.Linger("db-1")
	f.update(noSteps, harness.ByRole)
	f.waitFor("db-1", database.Stopped)
	f.db.SetLeaders("db-0")
	letGo()
	f.waitUpdated()
	assert.Equal(t, "db-1:v1 db-2:v1 db-0:v1", f.stopped())
	f.waitRoles("", "")
}

func TestAnUnknownRoleKeepsAnUpdateWaiting(t *testing.T) {
	t.Parallel()
	const byStatus = `leader: {http: {port: http, path: /leader}}`
	for name, c := range map[string]struct {
		leader, message string
		spoil           func(*database.Database) (mend func())
	}{
		"an error": {harness.ByRole, "", func(db *database.Database) func() { return db.Handle("db-0", "/status", database.Fail) }},
		"no JSON":  {harness.ByRole, "", func(db *database.Database) func() { return db.Handle("db-0", "/status", database.Reply(200, "up")) }},
		"no right": {byStatus, "", func(db *database.Database) func() {
			return db.Handle("db-0", "/leader", database.Reply(http.StatusForbidden, ""))
		}},
		"no way through": {byStatus, "NetworkPolic", func(db *database.Database) func() { return db.CutOff("db-0") }},
	} {
		t.Run(name, func(t *testing.T) {
			f := newSet(t, 2)
			mend := c.spoil(f.db)
			f.update(noSteps, c.leader)
			f.rollout.WaitMessage("db-0", c.message)
			f.waitRoles("db-1", "db-0")
			f.staysStopped("")
			mend()
			f.waitUpdated()
			assert.Equal(t, "db-0:v1 db-1:v1", f.stopped())
		})
	}
}

func TestSeveralLeadersGoLastAndEachHandsOver(t *testing.T) {
	f := newSet(t, 4)
	f.db.SetLeaders("db-3", "db-1")
	f.update(noSteps, harness.ByRole, harness.Switchover)
	f.waitUpdated()
	assert.Equal(t, "db-2:v1 db-0:v1 db-3:v1 db-1:v1", f.stopped())
	assert.Len(t, f.db.Events("*:v2", database.TookOver), 2)
	assert.Len(t, f.db.Leaders(), 2, "each successor was a follower")
}

func TestWithNoLeaderAnUpdateGoesOnWithAWarning(t *testing.T) {
	f := newSet(t, 2)
	f.db.SetLeaders()
	f.update(noSteps, harness.ByRole, harness.Switchover)
	f.waitUpdated()
	f.waitStory("stop db-1:v1", "stop db-0:v1")
	assert.Equal(t, corev1.EventTypeWarning, f.rollout.WaitEvent("NoLeader").Type)
}

func TestWithNoFollowerAnUpdateGoesOnWithAWarning(t *testing.T) {
	f := newSet(t, 2)
	f.update(noSteps, "leader: {http: {port: http, path: /status}}")
	f.waitUpdated()
	assert.Equal(t, corev1.EventTypeWarning, f.rollout.WaitEvent("NoFollower").Type)
}

func TestAConditionCanNameThePod(t *testing.T) {
	f := newSet(t, 2)
	f.db.Handle("*", "/status", database.Reply(http.StatusOK, `{"leader": "db-1"}`))
	f.update(noSteps, `leader: {http: {port: http, path: /status}, condition: 'result.leader == "{{pod.name}}"'}`)
	f.waitUpdated()
	assert.Equal(t, "db-0:v1 db-1:v1", f.stopped())
}

func TestNoCheckKeepsAPromoteFromReplacingAnUnreadyPod(t *testing.T) {
	f := newSet(t, 3)
	f.update(harness.PausingAt(34), harness.ByRole, harness.CaughtUp)
	f.rollout.WaitPausedAt(1)
	f.SetPodState("db-0", kubelet.Unready)
	f.workload.WaitVersions("v1! v2 v1")
	f.rollout.Promote()
	f.waitUpdated()
	assert.Equal(t, "db-1:v1 db-0:v1 db-2:v1", f.stopped())
}

func TestLeaderByLabels(t *testing.T) {
	f := newSet(t, 3)
	pods := corev1.SchemeGroupVersion.WithResource("pods")
	f.Patch(pods, "db-2", "metadata: {labels: {role: primary}}")
	f.update(noSteps, "leader: {matchLabels: {role: primary}}", harness.Switchover)
	successor, _, _ := strings.Cut(f.successor(), ":")
	f.staysStopped("db-1:v1 db-0:v1")

	f.Patch(pods, successor, "metadata: {labels: {role: primary}}")
	f.Patch(pods, "db-2", "metadata: {labels: {role: replica}}")
	f.waitUpdated()
	assert.Empty(t, f.db.Events("*", http.MethodGet), "probes")
}

func TestAnUnreadyPodIsNoLeaderAndWaitsForNoCheck(t *testing.T) {
	f := newSet(t, 3)
	f.adopt(harness.PausingAt(34), harness.ByRole, harness.CaughtUp, harness.Switchover, harness.Drain)
	catchUp := f.db.Lag("*")
	f.SetPodState("db-2", kubelet.Unready)
	f.workload.SetImage("v2")
	f.workload.WaitVersions("v1 v1 v2")
	f.waitStory("stop db-2:v1", "failover db-0:v1")

	catchUp()
	f.rollout.WaitPausedAt(1)
	f.rollout.Abort()
	f.waitAborted()
}
