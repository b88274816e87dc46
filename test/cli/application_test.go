package cli_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	"github.com/stretchr/testify/assert"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/cluster"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/harness"
)

func TestRolloutPluginPassesItsApplicationOn(t *testing.T) {
	h := harness.New(t)
	h.StatefulSet("db", 1)
	apply := func(block string) {
		h.Apply(strings.Replace(rolloutPluginFor("db"), "-plugin}", "-plugin, application: "+block+"}", 1))
	}
	waitForBlock := func(want string) {
		h.Eventually(func() error {
			block, _ := h.TryKubectl("get", "rollout", "db", "-o", "jsonpath={.spec.resourcePlugin.application}")
			return harness.Equal("the Rollout's block", block, want)
		})
	}
	const block = `{"checks":[],"handover":{"http":{"json":{"candidate":"{{successor.name}}"}},"timeout":"60s"},"preset":"patroni"}`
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
	controller := h.OwnController(cluster.ControllerOptions{})
	db := h.StatefulSet("db", 3, harness.Parallel)
	rollout := db.Rollout(halfThenPause, "resourcePlugin: {application: {leader: {matchLabels: {role: primary}}}}")
	h.Kubectl("label", "pod", "db-2", "role=primary")
	assert.NotRegexp(t, "role:|Roles:", tree(h, "db"))

	db.SetImage("v2")
	rollout.WaitPausedAt(1)
	requireAll(h, tree(h, "db"), " Available: 3\nRoles:\n Leaders: db-2\n\nNAME",
		"db-0 Pod ✔ Running AGE ready:1/1,role:follower\n", "db-1 Pod ✔ Running AGE ready:1/1,role:follower\n", "db-2 Pod ✔ Running AGE ready:1/1,role:leader\n")

	controller.Kill()
	h.Patch(v1alpha1.RolloutGVR, "db", "status: {resourcePlugin: {application: {roles: {leaders: null, unknown: [db-0]}}}}", "status")
	requireAll(h, tree(h, "db"), " Leaders: <none>\n Unknown: db-0\n", "db-0 Pod ✔ Running AGE ready:1/1,role:unknown\n")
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
spec: {resourcePlugin: {name: %s, %s}, strategy: {canary: {}}}`, name, v1alpha1.LabelKeyControllerInstanceID, c.metadata, c.plugin, referenceTo("db")))
		h.Patch(v1alpha1.RolloutGVR, name, `status: {resourcePlugin: {application: {lastValid: `+block+`, turns: [
  {pod: db-0, node: a, stage: Handover}, {pod: db-1, node: a, stage: Before, action: announce},
  {pod: db-2, node: a, stage: Taking}, {pod: db-3, node: a, stage: After, action: announce}]}}}`, "status")

		output := run(h, "release", name, "--force")
		requireAll(h, output, fmt.Sprintf("rollout %q deleted", name),
			fmt.Sprintf(warning, "db-1", allocate+announce)+fmt.Sprintf(warning, "db-2", allocate+announce)+fmt.Sprintf(warning, "db-3", announce))
		assert.Equal(t, 3, strings.Count(output, "still owed"), output)
	}
}
