package faults_test

import (
	"fmt"
	"slices"
	"strings"

	"github.com/stretchr/testify/assert"

	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/database"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/harness"
)

func init() {
	if harness.CanSimulateDatabases {
		scenarios = append(scenarios, &scenario{name: "handover", play: handOver, restarts: map[string]int{"app-0": 2, "app-1": 2}})
	}
}

// handOver updates a database and aborts at 100%. A fault may have an action sent again, but never left out.
func handOver(r *run) {
	db := r.Database()
	r.statefulSet(2, harness.Parallel, harness.WithDatabase)
	db.SetLeaders("app-1")
	r.application = strings.Join([]string{harness.ByRole, harness.CaughtUp, harness.Switchover, harness.Drain, harness.Undrain}, ", ")
	r.adopt("", harness.PausingAt(100))
	r.begin()
	r.workload.SetImage("v2")
	r.awaitPause(1)
	r.abort()
	r.awaitVersions("v1 v1")
	r.awaitPhase(harness.Degraded)
	r.await(func() error { return owedAfter(db) })

	changes := slices.DeleteFunc(db.Story(), func(line string) bool { return strings.HasPrefix(line, "POST") })
	assert.Equal(r.T, []string{"stop app-0:v1", "lead app-0:v2", "stop app-1:v1", "stop app-1:v2", "lead app-1:v1", "stop app-0:v2"}, changes)
	for _, pod := range []string{"app-0", "app-1"} {
		drained := false
		for _, event := range db.Events(pod, "") {
			if event.What == database.Stopped {
				assert.True(r.T, drained, "%s was drained before it was taken", event.Member)
			}
			drained = event.What == "POST /drain" || (drained && event.What != "POST /undrain" && event.What != database.Stopped)
		}
	}
	for _, member := range []string{"app-0:v2", "app-1:v2"} {
		assert.NotEmpty(r.T, db.Events(member, "POST /undrain"), "after for %s", member)
	}
}

// owedAfter is nil once the last action that each pod was sent is the one that goes after.
func owedAfter(db *database.Database) error {
	for _, pod := range []string{"app-0", "app-1"} {
		before, after := db.Events(pod, "POST /drain"), db.Events(pod, "POST /undrain")
		if len(before) == 0 || len(after) == 0 || after[len(after)-1].At.Before(before[len(before)-1].At) {
			return fmt.Errorf("%s has not been sent after since it was last sent before", pod)
		}
	}
	return nil
}
