// Package application_test runs spec.resourcePlugin.application against a simulated database, and judges by the pods
// and by what the database was sent.
package application_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	appsv1 "k8s.io/api/apps/v1"

	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/database"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/harness"
)

func TestMain(m *testing.M) { harness.Main(m, harness.Options{Parallelism: 16}) }

const (
	noSteps = "canary: {}"
	// twoProbes is long enough for the controller to ask twice, and to act on the answers.
	twoProbes = 2500 * time.Millisecond
)

// fixture is a database named db. Each test brings it to rest, since an update goes on calling its pods.
type fixture struct {
	*harness.H
	db       *database.Database
	workload *harness.Workload
	rollout  *harness.Rollout
}

// newSet starts a Parallel StatefulSet whose highest pod leads, which is the one that Kubernetes would take first.
func newSet(t *testing.T, replicas int32, edits ...func(*appsv1.StatefulSet)) *fixture {
	t.Helper()
	h := harness.New(t)
	f := &fixture{H: h, db: h.Database()}
	f.workload = h.StatefulSet("db", replicas, slices.Concat([]func(*appsv1.StatefulSet){harness.Parallel, harness.WithDatabase}, edits)...)
	f.db.SetLeaders(f.workload.Pods()[replicas-1].Name)
	return f
}

func ordered(set *appsv1.StatefulSet) {
	set.Spec.PodManagementPolicy = appsv1.OrderedReadyPodManagement
}

// adopt makes a Rollout whose application block has these fields.
func (f *fixture) adopt(strategy string, fields ...string) {
	f.T.Helper()
	f.rollout = f.workload.Rollout(strategy, harness.Application(fields...))
}

// update is adopt, followed by a change to v2.
func (f *fixture) update(strategy string, fields ...string) {
	f.T.Helper()
	f.adopt(strategy, fields...)
	f.workload.SetImage("v2")
}

// pauseWithAllUpdated leaves an update at 100% with the highest pod leading again, and with nothing on record.
func (f *fixture) pauseWithAllUpdated(fields ...string) {
	f.T.Helper()
	f.update(harness.PausingAt(100), fields...)
	f.rollout.WaitPausedAt(1)
	pods := f.workload.Pods()
	f.db.SetLeaders(pods[len(pods)-1].Name)
	f.db.Forget()
}

func (f *fixture) waitAllOn(version string) {
	f.T.Helper()
	f.Eventually(func() error {
		count := f.workload.Count()
		return harness.Equal("every pod is on "+version+" in "+f.workload.Versions(), len(count) == 1 && count[version] > 0, true)
	})
}

func (f *fixture) waitUpdated() {
	f.T.Helper()
	f.waitAllOn("v2")
	f.rollout.WaitPhase(harness.Healthy)
}

func (f *fixture) waitAborted() {
	f.T.Helper()
	f.waitAllOn("v1")
	f.rollout.WaitPhase(harness.Degraded)
}

// waitFor waits until something that begins with the text has happened to a member, and returns the first such event.
func (f *fixture) waitFor(who, what string) database.Event {
	f.T.Helper()
	f.waitForCount(who, what, 1)
	return f.db.Events(who, what)[0]
}

func (f *fixture) waitForCount(who, what string, count int) {
	f.T.Helper()
	f.Eventually(func() error { return harness.Equal(what+" "+who, min(len(f.db.Events(who, what)), count), count) })
}

// waitStory waits until the database's story has as many lines as these, and requires it to be the same.
func (f *fixture) waitStory(lines ...string) {
	f.T.Helper()
	f.Eventually(func() error {
		return harness.Equal("lines in the story", min(len(f.db.Story()), len(lines)), len(lines))
	})
	assert.Equal(f.T, lines, f.db.Story())
}

// stopped lists the members whose pods have been taken, in order.
func (f *fixture) stopped() string { return members(f.db.Events("*", database.Stopped)) }

func members(events []database.Event) string {
	names := make([]string, len(events))
	for i, event := range events {
		names[i] = event.Member
	}
	return strings.Join(names, " ")
}

// staysStopped waits until these members have been stopped, and requires that no other follows for a while.
func (f *fixture) staysStopped(names string) {
	f.T.Helper()
	f.waitForCount("*", database.Stopped, len(strings.Fields(names)))
	f.Stays(twoProbes, func() error { return harness.Equal("stopped members", f.stopped(), names) })
}

// successor is the member that got the lead in the only switchover on record.
func (f *fixture) successor() string {
	f.T.Helper()
	f.waitFor("*", database.TookOver)
	events := f.db.Events("*", database.TookOver)
	assert.Len(f.T, events, 1, "switchovers")
	return events[0].Member
}

func (f *fixture) budget(spec string) {
	f.T.Helper()
	f.Apply(`
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: db}
spec: {selector: {matchLabels: {app: db}}, ` + spec + `}`)
}
