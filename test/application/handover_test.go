package application_test

import (
	"encoding/json"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/database"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/harness"
)

// with adds settings to the last call of a field.
func with(field, settings string) string {
	end := strings.LastIndex(field, "}")
	return field[:end] + ", " + settings + field[end:]
}

// keepTheLead has the leader accept a switchover, and do nothing.
func (f *fixture) keepTheLead() (undo func()) {
	return f.db.Handle("*", "/switchover", database.Reply(http.StatusOK, ""))
}

func TestHandoverCanUseWhatIsKnownOfBothPods(t *testing.T) {
	f := newSet(t, 2)
	leader := f.Pod("db-1").Status.PodIP
	f.update(noSteps, harness.ByRole, `handover: {http: {port: http, path: /switchover, json: {
  candidate: "{{successor.result.id}}", to: "{{successor.name}} {{successor.address}} {{successor.result.role}}",
  from: "{{pod.name}} {{pod.address}} {{pod.result.role}}"}}}`)
	f.waitUpdated()
	f.waitStory("stop db-0:v1", "POST /switchover db-1:v1", "lead db-0:v2", "stop db-1:v1")

	var body struct{ From, To string }
	require.NoError(t, json.Unmarshal([]byte(f.waitFor("db-1", "POST /switchover").Body), &body))
	assert.Equal(t, "db-1 "+leader+" primary", body.From)
	assert.Equal(t, "db-0 "+f.Pod("db-0").Status.PodIP+" replica", body.To)
}

func TestHandoverIsSkippedWithNoPossibleSuccessor(t *testing.T) {
	f := newSet(t, 1)
	f.update(noSteps, harness.ByRole, harness.CaughtUp, harness.Switchover)
	f.waitUpdated()
	f.waitStory("stop db-0:v1")
}

func TestHandoverWaitsForAHealthySuccessor(t *testing.T) {
	f := newSet(t, 2)
	catchUp := f.db.Lag("db-0:v2")
	f.update(noSteps, harness.ByRole, harness.CaughtUp, harness.Switchover)
	f.rollout.WaitMessage("caught-up", "db-0")
	f.staysStopped("db-0:v1")
	assert.Empty(t, f.db.Events("*", "POST /switchover"))
	catchUp()
	f.waitUpdated()
	assert.Equal(t, "db-0:v2", f.successor())
}

func TestHandoverWaitsForTheLeadersOwnCheck(t *testing.T) {
	f := newSet(t, 2)
	letGo := f.Linger("db-0")
	f.update(noSteps, harness.ByRole, with(harness.CaughtUp, "pods: leaders"), harness.Switchover)
	f.waitFor("db-0", database.Stopped)
	catchUp := f.db.Lag("db-1")
	letGo()
	f.workload.WaitVersions("v2 v1")
	f.rollout.WaitMessage("caught-up", "db-1")
	f.staysStopped("db-0:v1")
	assert.Empty(t, f.db.Events("*", "POST /switchover"))
	catchUp()
	f.waitUpdated()
}

func TestHandoverWaitsPastItsTimeoutAndIsSentAgain(t *testing.T) {
	f := newSet(t, 2)
	f.keepTheLead()
	f.update(noSteps, harness.ByRole, with(harness.Switchover, "timeout: 1s"))
	f.waitForCount("db-1", "POST /switchover", 2)
	f.rollout.WaitPhase(harness.Progressing, "db-1")
	assert.Equal(t, "db-0:v1", f.stopped())
	calls := f.db.Events("db-1", "POST /switchover")
	assert.Greater(t, calls[1].At.Sub(calls[0].At), 5*time.Second, "the time that the first switchover was given")

	f.db.SetLeaders("db-0")
	f.waitUpdated()
	assert.Empty(t, f.db.Events("*", database.FailedOver))
}

func TestHandoverProceedsOnTimeout(t *testing.T) {
	f := newSet(t, 2)
	f.keepTheLead()
	f.update(noSteps, harness.ByRole, with(harness.Switchover, "timeout: 4s, onTimeout: proceed"))
	f.waitUpdated()
	f.waitStory("stop db-0:v1", "POST /switchover db-1:v1", "stop db-1:v1", "failover db-0:v2")
	// The clock starts when the handover is recorded, which is before it is sent.
	assert.Greater(t, f.waitFor("db-1", database.Stopped).At.Sub(f.waitFor("db-0", database.Stopped).At), 4*time.Second)
}

func TestHandoverAbortsOnTimeout(t *testing.T) {
	f := newSet(t, 2)
	f.db.Handle("*", "/switchover", database.Fail)
	f.update(noSteps, harness.ByRole, with(harness.Switchover, "timeout: 3s, onTimeout: abort"))
	f.rollout.WaitPhase(harness.Degraded, "RolloutAborted")
	f.waitAborted()
	f.waitStory("stop db-0:v1", "POST /switchover db-1:v1", "stop db-0:v2")
}

func TestRolesAndHandoverOverTCP(t *testing.T) {
	f := newSet(t, 2)
	catchUp := f.db.Lag("db-0:v2")
	f.update(noSteps, "connection: {port: text}",
		`leader: {tcp: {send: "INFO\r\nQUIT\r\n"}, condition: 'result contains "role:primary"'}`,
		// Without QUIT the member keeps the connection open, and the reply ends in silence.
		`checks: [{name: caught-up, tcp: {send: "INFO\r\n"}, condition: 'result contains "lag:0"'}]`,
		`handover: {tcp: {send: "FAILOVER {{successor.name}}\r\nQUIT\r\n"}}`)
	f.rollout.WaitMessage("caught-up", "db-0")
	f.staysStopped("db-0:v1")
	catchUp()
	f.waitUpdated()
	f.waitStory("stop db-0:v1", "FAILOVER db-0 db-1:v1", "lead db-0:v2", "stop db-1:v1")
}

func TestARestartDuringAHandoverSendsTheLeaderNoAction(t *testing.T) {
	f := newSet(t, 2)
	mend := f.db.Handle("*", "/switchover", database.Fail)
	f.update(noSteps, harness.ByRole, harness.Switchover, harness.Drain, harness.Undrain)
	f.waitFor("db-1:v1", "POST /switchover")
	// A restart leaves out the pods that were made in its own second.
	time.Sleep(time.Second)
	f.CLI("restart", "db")
	f.waitFor("db-0:v2", database.Stopped)
	assert.Empty(t, f.db.Events("db-1:v1", "POST /drain"))
	assert.Empty(t, f.db.Events("db-1:v1", "POST /undrain"))
	mend()
	f.waitUpdated()
}
