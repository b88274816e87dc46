package commands_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/forecast"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/manifests"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/cluster"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/harness"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/ourcli"
)

// byExamplePlugin hands a StatefulSet to the guide's plugin, of which the CLI knows nothing.
const byExamplePlugin = "resourcePlugin: {name: example/partitioned}"

func registerExamplePlugin(ctx context.Context, c *cluster.Cluster) error {
	program, err := cluster.Build(ctx, "./examples/plugin")
	if err != nil {
		return err
	}
	objects, err := manifests.Parse(fmt.Appendf(nil, `{apiVersion: v1, kind: ConfigMap, metadata: {name: %s},
  data: {resourcePlugins: '[{name: example/partitioned, location: "file://%s"}]'}}`, cluster.ConfigMap, program))
	if err != nil {
		return err
	}
	return c.Apply(ctx, cluster.Namespace, objects)
}

func TestCommandsWithAThirdPartyPlugin(t *testing.T) {
	h := harness.New(t)
	db := h.StatefulSet("db", 2, harness.Parallel)
	rollout := db.Rollout(harness.PausingAt(50), byExamplePlugin)
	plan := planOf(h, "db")
	assert.Contains(t, plan.Provisional, "counted and not named")
	assert.Equal(t, []forecast.Move{{Workload: "db", To: forecast.New}}, plan.Steps[0].Moves)
	ourcli.RequireAll(h, ourcli.Run(h, "plan", "db"), "Moves:    1 of the units of db", "puts back 2 of the units of db")

	assert.Equal(t, "statefulset \"db\" image updated\n", ourcli.Run(h, "set", "image", "db", "app=app:v2"))
	status := rollout.WaitPausedAt(1).Status
	ourcli.RequireAll(h, ourcli.Tree(h, "db"), "ActualWeight: 50", fmt.Sprintf(`└──▤ db StatefulSet AGE plugin:example/partitioned
 ├──# revision:2
 │ └──⧉ %s ControllerRevision ✔ Healthy AGE canary app:v2
 │ └──□ db-1 Pod ✔ Running AGE ready:1/1
 └──# revision:1
 └──⧉ %s ControllerRevision ✔ Healthy AGE stable app:v1
 └──□ db-0 Pod ✔ Running AGE ready:1/1
`, status.CurrentPodHash, status.StableRS))
	ourcli.RequireAll(h, ourcli.Fail(h, "release", "db"), "nothing was changed", "1 of 2 pods")
	assert.Contains(t, ourcli.Fail(h, "release", "sts/db"), `belongs to Rollout "db"`)

	assert.Contains(t, ourcli.Run(h, "undo", "db", "--to-revision=2"), "skipped rollback")
	ourcli.Run(h, "undo", "db")
	ourcli.Run(h, "status", "db")
	assert.Equal(t, status.StableRS, rollout.Get().Status.CurrentPodHash, "undo gives the same revision, not a likeness")
	require.Equal(t, "v1 v1", db.Versions())

	restarts := db.Restarts()
	assert.Equal(t, "rollout \"db\" deleted\nstatefulset \"db\" released\n", ourcli.Run(h, "release", "db"))
	ourcli.RequireReleased(h, db)
	assert.Equal(t, restarts, db.Restarts())
}

func TestReleaseOfAThirdPartysHoldWithTheControllerDown(t *testing.T) {
	h := harness.New(t)
	controller := h.OwnController(cluster.ControllerOptions{})
	db, forced, left := h.StatefulSet("db", 2, harness.Parallel), h.StatefulSet("forced", 2, harness.Parallel), h.StatefulSet("left", 2, harness.Parallel)
	db.Rollout(harness.PausingAt(50), byExamplePlugin)
	harness.PausedCanary(forced, 50, byExamplePlugin)
	harness.PausedCanary(left, 50, byExamplePlugin).Delete()
	controller.Kill()

	ourcli.Run(h, "set", "image", "db", "*=app:v2")
	ourcli.RequireAll(h, ourcli.Fail(h, "release", "db"), "nothing was changed", "2 of 2 pods")
	ourcli.Run(h, "undo", "db")
	ourcli.Run(h, "release", "db")
	ourcli.RequireReleased(h, db)

	ourcli.Run(h, "release", "forced", "--force")
	ourcli.RequireReleased(h, forced)
	forced.WaitVersions("v2 v2")

	ourcli.RequireAll(h, ourcli.Fail(h, "release", "statefulset/left"), "nothing was changed", "--force")
	assert.Equal(t, "v1 v2", left.Versions())
	assert.Equal(t, "statefulset \"left\" released\n", ourcli.Run(h, "release", "statefulset/left", "--force"))
	left.WaitVersions("v2 v2")
	assert.Contains(t, ourcli.Fail(h, "release", "statefulset/left"), "is not held")
	assert.Contains(t, ourcli.Fail(h, "release", "nokind/left"), "neither a Rollout's name nor KIND/NAME")
	assert.Empty(t, db.Restarts())
}

// The objects are put as a plugin and the kind's controller would have left them. The instance id keeps our controller away.
func TestUnitsOfSeveralPodsAndTemplates(t *testing.T) {
	h := harness.New(t)
	h.Apply(`
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: crews.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Crew, plural: crews}
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]`)
	template := func(container, version string) string {
		return fmt.Sprintf(`{spec: {containers: [{name: %s, image: "app:%s"}]}}`, container, version)
	}
	owner := h.Apply(fmt.Sprintf(`{apiVersion: example.com/v1, kind: Crew, metadata: {name: model}, spec: {replicas: 2, unit: {size: 3, lead: %s, worker: %s}}}`,
		template("server", "v2"), template("shard", "v2")))[0].GetUID()
	h.Apply(fmt.Sprintf(`
apiVersion: apps/v1
kind: ControllerRevision
metadata:
  name: model-1
  labels: {crew: model, revision: one}
  ownerReferences: [{apiVersion: example.com/v1, kind: Crew, name: model, uid: %q, controller: true}]
revision: 1
data: {spec: {unit: {$patch: replace, size: 2, worker: %s}}}`, owner, template("shard", "v1")))
	for name, labels := range map[string]string{
		"model-0": "unit: a, revision: one, lead: x", "model-0-1": "unit: a, revision: one", "model-1": "unit: b, revision: two, lead: x", "model-1-1": "unit: b, revision: two",
	} {
		h.Apply(fmt.Sprintf(`{apiVersion: v1, kind: Pod, metadata: {name: %s, labels: {crew: model, %s}}, spec: {containers: [{name: app, image: app}]}}`, name, labels))
	}
	h.Kubectl("wait", "pods", "--all", "--for=condition=Ready")
	h.Apply(strings.Replace(ourcli.ManifestOf("Rollout", "model", "resourcePlugin: {name: example/crew, workloadRef: {apiVersion: example.com/v1, kind: Crew, name: model}}\nstrategy: {canary: {}}"),
		"{name: model}", fmt.Sprintf("{name: model, labels: {%s: stopped}}", v1alpha1.LabelKeyControllerInstanceID), 1))
	h.Patch(v1alpha1.RolloutGVR, "model", `status: {stableRS: one, currentPodHash: two, selector: "crew=model,lead", workloadObservedGeneration: "1", resourcePlugin: {
  revisions: [{hash: one, number: 1}, {hash: two, number: 2}],
  layout: {templates: [/spec/unit/lead, /spec/unit/worker], podSelector: crew=model, unitLabel: unit, revisionLabel: revision}}}`, "status")
	h.Eventually(func() error {
		return harness.Contains("the tree", ourcli.Tree(h, "model"), `
 │ ├──□ model-1 Pod ✔ Running AGE ready:1/1
 │ └──□ model-1-1 Pod ✔ Running AGE ready:1/1,unit:model-1
 └──# revision:1
 └──⧉ model-1 ControllerRevision ✔ Healthy AGE stable app:v1
 ├──□ model-0 Pod ✔ Running AGE ready:1/1
 └──□ model-0-1 Pod ✔ Running AGE ready:1/1,unit:model-0
`)
	})

	spec := func() string {
		return strings.ReplaceAll(h.Kubectl("get", "crew", "model", "-o", "jsonpath={.spec}"), `"`, "")
	}
	assert.Contains(t, ourcli.Fail(h, "set", "image", "model", "other=app:v3"), "Crew model has server, shard")
	ourcli.Run(h, "set", "image", "model", "shard=app:v3")
	ourcli.RequireAll(h, spec(), "image:app:v2,name:server", "image:app:v3,name:shard")
	ourcli.Run(h, "set", "image", "model", "*=app:v4")
	assert.Equal(t, 2, strings.Count(spec(), "app:v4"))
	ourcli.Run(h, "undo", "model")
	assert.Equal(t, "{replicas:2,unit:{size:2,worker:{spec:{containers:[{image:app:v1,name:shard}]}}}}", spec())
}
