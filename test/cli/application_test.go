package cli_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	"github.com/stretchr/testify/assert"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/cluster"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/database"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/harness"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/ourcli"
)

func TestRolloutPluginPassesItsApplicationOn(t *testing.T) {
	h := harness.New(t)
	h.Database()
	h.StatefulSet("db", 1, harness.WithDatabase)
	apply := func(block string) {
		h.Apply(strings.Replace(rolloutPluginFor("db"), "-plugin}", "-plugin, application: "+block+"}", 1))
	}
	waitForBlock := func(want string) {
		h.Eventually(func() error {
			block, _ := h.TryKubectl("get", "rollout", "db", "-o", "jsonpath={.spec.resourcePlugin.application}")
			return harness.Equal("the Rollout's block", block, want)
		})
	}
	const block = `{"checks":[],"connection":{"port":"http"},"handover":{"http":{"json":{"candidate":"{{successor.name}}"}},"timeout":"60s"},"preset":"patroni"}`
	apply(block)
	waitForBlock(block)
	waitRow(h, "db", "db Successful")

	h.Rollout("db").Patch("spec: {resourcePlugin: {application: {preset: etcd}}}")
	waitForBlock(block)
	apply("{preset: mysql}")
	waitRow(h, "db", "db Failed", `spec.plugin.application.preset is "mysql"`)
	h.Apply(rolloutPluginFor("db"))
	waitForBlock("")
	waitRow(h, "db", "db Successful")
}

func TestGetShowsTheRolesOfAnUpdate(t *testing.T) {
	h := harness.New(t)
	members := h.Database()
	db := h.StatefulSet("db", 3, harness.WithDatabase)
	rollout := db.Rollout(halfThenPause, harness.Application(harness.ByRole))
	assert.NotRegexp(t, "role:|Roles:", ourcli.Tree(h, "db"))

	db.SetImage("v2")
	rollout.WaitPausedAt(1)
	waitTree := func(parts ...string) {
		h.Eventually(func() error { return harness.Contains("the tree", ourcli.Tree(h, "db"), parts...) })
	}
	row := func(pod, role string) string { return pod + " Pod ✔ Running AGE ready:1/1,role:" + role + "\n" }
	waitTree(" Available: 3\nRoles:\n Leaders: db-0\n\nNAME", row("db-0", "leader"), row("db-1", "follower"), row("db-2", "follower"))

	mend := members.CutOff("db-0")
	waitTree(" Leaders: <none>\n Unknown: db-0\n", row("db-0", "unknown"))
	mend()
	rollout.Promote()
	rollout.WaitPhase(harness.Healthy)
	assert.NotRegexp(t, "role:|Roles:", ourcli.Tree(h, "db"))
}

func TestReleaseLosesNoOwedActionSilently(t *testing.T) {
	for name, controllerRuns := range map[string]bool{"beside the controller": true, "without it": false} {
		t.Run(name, func(t *testing.T) {
			h := harness.New(t)
			controller, members := h.OwnController(cluster.ControllerOptions{}), h.Database()
			members.Handle("*", "/drain", database.Fail)
			db := h.StatefulSet("db", 2, harness.WithDatabase)
			rollout := db.Rollout(halfThenPause, harness.Application(harness.Drain, harness.Undrain))
			db.SetImage("v2")
			rollout.WaitMessage("drain", "db-1")
			if !controllerRuns {
				controller.Kill()
			}

			output := ourcli.Run(h, "release", "db", "--force")
			if !controllerRuns {
				ourcli.RequireAll(h, output, `still owed to pod "db-1"`, `undrain: {"http":{"method":"POST","port":"http","path":"/undrain"}}`)
			}
			// A busy controller may not have recorded the action by the time that the command stops waiting for it.
			wasSent := len(members.Events("db-1", "POST /undrain")) > 0
			assert.True(t, wasSent || strings.Contains(output, "still owed"), output)
			db.WaitVersions("v2 v2")
		})
	}
}

// The Rollouts are put as a controller would have left them. Their instance id keeps the running one away.
func TestReleaseNamesTheActionsThatAreOwed(t *testing.T) {
	h := harness.New(t)
	const block = `{connection: {port: 9200, secretName: auth}, leader: {http: {}}, after: [
  {name: allocate, http: {method: PUT, path: "/settings?a=1&key={{secret.key}}"}}, {name: announce, tcp: {port: admin, send: "UP\r\n"}}]}`
	const (
		allocate = "\n  allocate: " + `{"http":{"method":"PUT","port":9200,"path":"/settings?a=1&key={{secret.key}}"}}`
		announce = "\n  announce: " + `{"tcp":{"port":"admin","send":"UP\r\n"}}`
		warning  = `Warning: these "after" actions are still owed to pod %q (on node a) or its replacement, so send them yourself:%s` + "\n"
	)
	for name, c := range map[string]struct{ plugin, metadata string }{
		"built-in":     {"statefulset", "finalizers: [" + api.Finalizer + "]"},
		"no-finalizer": {"statefulset", ""},
		"third-party":  {"acme/sets", "annotations: {" + api.ClaimAnnotation + `: '{"plugin":"acme/sets","name":"db"}'}`},
	} {
		h.Apply(fmt.Sprintf(`
apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata: {name: %s, labels: {%s: stopped}, %s}
spec: {resourcePlugin: {name: %s, %s}, strategy: {canary: {}}}`, name, v1alpha1.LabelKeyControllerInstanceID, c.metadata, c.plugin, ourcli.ReferenceTo("db")))
		h.Patch(v1alpha1.RolloutGVR, name, `status: {resourcePlugin: {application: {lastValid: `+block+`, turns: [
  {pod: db-0, node: a, stage: Handover}, {pod: db-1, node: a, stage: Before, action: announce},
  {pod: db-2, node: a, stage: Taking}, {pod: db-3, node: a, stage: After, action: announce}, {pod: db-4, node: a, stage: After}]}}}`, "status")

		output := ourcli.Run(h, "release", name, "--force")
		ourcli.RequireAll(h, output, fmt.Sprintf("rollout %q deleted", name),
			fmt.Sprintf(warning, "db-1", allocate+announce)+fmt.Sprintf(warning, "db-2", allocate+announce)+fmt.Sprintf(warning, "db-3", announce))
		assert.Equal(t, 3, strings.Count(output, "still owed"), output)
	}
}
