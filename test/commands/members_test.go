package commands_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/forecast"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/cluster"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/harness"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/kubelet"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/ourcli"
)

var abc = []string{"a", "b", "c"}

func TestPlanPredictsAList(t *testing.T) {
	h := harness.New(t)
	zones := h.Zones(abc, 2)
	rollout := zones.Rollout("zones", harness.PausingAt(17, 67))
	plan := checkPrediction(h, rollout, func() { zones.SetImage("v2") }, 3)
	assert.Equal(t, []string{"0 a-1", "2 a-0", "2 b-1", "2 b-0", "Finish c-1", "Finish c-0"}, predictedUpTo(plan, -1))

	// The weights count only the members that change.
	plan, actual := planOf(h, "zones", "--member=c,a"), &removals{h: h}
	actual.next()
	zones[0].SetImage("v3")
	zones[2].SetImage("v3")
	rollout.WaitPausedAt(1)
	rollout.Promote()
	rollout.WaitPausedAt(3)
	_, moved := actual.next()
	assert.Equal(t, predictedUpTo(plan, 3), moved)
	assert.Equal(t, []int32{2, 4}, []int32{plan.Steps[2].NewUnits, plan.Steps[2].TotalUnits})
}

func TestPlanPredictsTheLeaderOfEachMember(t *testing.T) {
	h := harness.New(t)
	database := h.Database()
	zones := h.Zones(abc[:2], 2, harness.WithDatabase)
	database.SetLeaders("a-1")
	rollout := zones.Rollout("zones", "canary: {steps: [{pause: {}}]}", harness.Application(harness.ByRole, harness.Switchover))
	zones.SetImage("v2")
	rollout.WaitPausedAt(0)
	h.Eventually(func() error { return harness.Equal("provisional", planOf(h, "zones").Provisional, "") })
	plan, actual := planOf(h, "zones"), &removals{h: h}
	assert.Contains(t, ourcli.Run(h, "plan", "zones"), "a-0, a-1 (leader, hands over to a-0), b-1, b-0")
	rollout.Promote()
	rollout.WaitPhase(harness.Healthy)
	_, moved := actual.next()
	assert.Equal(t, predictedUpTo(plan, -1), moved)
	assert.Equal(t, []string{"a-0:v2"}, database.Leaders())
}

func TestPlanFlagsWhatBlocksAList(t *testing.T) {
	h := harness.New(t)
	zones := h.Zones(abc, 1)
	file := func(members ...*harness.Workload) string {
		spec := fmt.Sprintf("resourcePlugin: {name: statefulset, workloadRefs: %s}\nstrategy: {canary: {}}", harness.Members(members).Refs())
		return ourcli.Save(h, ourcli.ManifestOf("Rollout", "zones", spec))
	}
	plan := planOf(h, "-f", file(zones[1], h.Workload("StatefulSet", "absent"), zones[0]))
	require.Len(t, plan.Blockers, 1)
	assert.Contains(t, plan.Blockers[0].Message, `"absent" was not found`)
	assert.Equal(t, []string{"Finish b-0", "Finish a-0"}, predictedUpTo(plan, -1))

	rollout := zones[:2].Rollout("zones", "canary: {}")
	assert.Equal(t, []string{"Finish c-0", "Finish a-0"}, predictedUpTo(planOf(h, "-f", file(zones[2], zones[0])), -1), "an edit of the list")

	h.SetPodState("b-0", kubelet.Unready)
	plan = planOf(h, "zones", "--member=a")
	require.Len(t, plan.Blockers, 1)
	zones[0].SetImage("v2")
	rollout.WaitMessage(plan.Blockers[0].Message, "member b")

	plan = planOf(h, "-f", file(zones[2], zones[0]))
	assert.Equal(t, forecast.Update, plan.Subject)
	assert.Contains(t, strings.Join(plan.Warnings, "\n"), "the edit of the list of workloads waits")
	assert.Equal(t, []string{"Finish a-0"}, predictedUpTo(plan, -1))
}

func TestCommandsCoverEveryMember(t *testing.T) {
	for _, plugin := range []string{"statefulset", "example/partitioned"} {
		t.Run(plugin, func(t *testing.T) {
			h := harness.New(t)
			zones := h.Zones([]string{"db-zone-a", "db-zone-b"}, 2, harness.Parallel)
			manifest, _ := ourcli.Adopt(h, "sts/db-zone-a", "sts/db-zone-b")
			h.Apply(strings.Replace(manifest, "name: statefulset", "settle: 1s\n    name: "+plugin, 1))
			rollout := h.Rollout("db")
			ourcli.Run(h, "status", "db")
			assert.Contains(t, ourcli.Fail(h, "adopt", "sts", "db-zone-b"), `already belongs to Rollout "db"`)
			plan := planOf(h, "db")
			assert.Empty(t, plan.Blockers)
			assert.Equal(t, "db-zone-a", plan.Steps[0].Moves[0].Workload)
			assert.Len(t, predictedUpTo(plan, -1), 4)

			assert.Equal(t, "statefulset \"db-zone-a\" image updated\nstatefulset \"db-zone-b\" image updated\n", ourcli.Run(h, "set", "image", "db", "app=app:v2"))
			rollout.WaitPausedAt(1)
			assert.Equal(t, "v1 v2 | v1 v1", zones.Versions())
			assert.Regexp(t, `(?s)ActualWeight: 25.*▤ db-zone-a .*revision:2.* canary app:v2\n[^\n]*db-zone-a-1 .*revision:1.* stable app:v1\n[^\n]*db-zone-a-0 `+
				`.*▤ db-zone-b .*revision:2.* canary app:v2\n[^\n]*revision:1.* stable app:v1\n[^\n]*db-zone-b-0 [^\n]*\n[^\n]*db-zone-b-1 `, ourcli.Tree(h, "db"))
			ourcli.RequireAll(h, ourcli.Fail(h, "release", "db"), "1 of 2 pods to the template of StatefulSet db-zone-a", "2 of 2 pods to the template of StatefulSet db-zone-b")
			ourcli.Run(h, "promote", "db", "--full")
			ourcli.Run(h, "status", "db")
			assert.Equal(t, "v2 v2 | v2 v2", zones.Versions())

			ourcli.Run(h, "undo", "db")
			rollout.WaitPausedAt(1)
			ourcli.Run(h, "promote", "db", "--full")
			ourcli.Run(h, "status", "db")
			assert.Equal(t, "v1 v1 | v1 v1", zones.Versions())

			actual, restart := &removals{h: h}, planOf(h, "db", "--restart").Steps[0].Moves
			actual.next()
			harness.AgePods()
			ourcli.Run(h, "restart", "db")
			rollout.Wait(func(r *api.Rollout) error { return harness.Equal("restarted", r.Status.RestartedAt != nil, true) })
			restarted, _ := actual.next()
			require.Len(t, restarted, 4)
			require.Len(t, restart, 4)
			for i, move := range restart {
				assert.Contains(t, restarted[i], move.Workload)
			}

			ourcli.Run(h, "status", "db")
			assert.Equal(t, "rollout \"db\" deleted\nstatefulset \"db-zone-a\" released\nstatefulset \"db-zone-b\" released\n", ourcli.Run(h, "release", "db"))
			for _, zone := range zones {
				ourcli.RequireReleased(h, zone)
			}
			restarted, _ = actual.next()
			assert.Empty(t, restarted)
		})
	}
}

func TestAListWithTheControllerDown(t *testing.T) {
	h := harness.New(t)
	controller := h.OwnController(cluster.ControllerOptions{})
	zones := h.Zones(abc, 1)
	rollout := zones.Rollout("zones", harness.PausingAt(67))
	rest := h.Zones([]string{"x", "y"}, 1)
	rest.Rollout("rest", "canary: {}")
	zones.SetImage("v2")
	rollout.WaitPausedAt(1)
	controller.Kill()

	rest[1].SetImage("v2")
	assert.Contains(t, ourcli.Fail(h, "status", "rest", "--timeout=1s"), "latest change to StatefulSet y")
	ourcli.Run(h, "undo", "rest")
	ourcli.Run(h, "release", "rest")
	assert.Equal(t, "v1 | v1", rest.Versions())

	ourcli.Run(h, "undo", "zones")
	ourcli.RequireAll(h, ourcli.Fail(h, "release", "zones"), "nothing was changed", "StatefulSet a and StatefulSet b at the same time")
	assert.Equal(t, "v2 | v2 | v1", zones.Versions())
	ourcli.Run(h, "release", "zones", "--force")
	zones.WaitVersions("v1 | v1 | v1")
	for _, zone := range append(zones, rest...) {
		ourcli.RequireReleased(h, zone)
	}
	assert.Empty(t, h.Kubectl("get", "rollouts", "-o", "name"))
}
