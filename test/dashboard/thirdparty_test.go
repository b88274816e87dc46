package dashboard_test

import (
	"context"
	"errors"
	"fmt"
	"testing"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"

	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/cluster"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/harness"
)

// registerPlugins installs two plugins that the CLI knows nothing of. The first drives a StatefulSet, and the second's
// units are ConfigMaps.
func registerPlugins(ctx context.Context, c *cluster.Cluster) error {
	partitioned, partitionedErr := cluster.Build(ctx, "./examples/plugin")
	settings, settingsErr := cluster.Build(ctx, "./test/cmd/resource-plugin-sample")
	if err := errors.Join(partitionedErr, settingsErr); err != nil {
		return err
	}
	plugins := fmt.Sprintf("[{name: example/partitioned, location: %q}, {name: example/settings, location: %q}]", "file://"+partitioned, "file://"+settings)
	for _, args := range [][]string{
		{"create", "configmap", cluster.ConfigMap, "--namespace=" + cluster.Namespace, "--from-literal=resourcePlugins=" + plugins},
		{"create", "clusterrole", "settings", "--verb=*", "--resource=configmaps"},
		{"create", "clusterrolebinding", "settings", "--clusterrole=settings", "--serviceaccount=" + cluster.Namespace + ":argo-rollouts"},
	} {
		if output, err := c.Command(ctx, "kubectl", args...).CombinedOutput(); err != nil {
			return fmt.Errorf("kubectl %v: %w: %s", args, err, output)
		}
	}
	return nil
}

func TestAThirdPartysPlugin(t *testing.T) {
	h := harness.New(t)
	set := h.StatefulSet("db", 4, harness.Parallel)
	rollout := set.Rollout(twoPauses, "resourcePlugin: {name: example/partitioned}")
	u := newUser(h)
	u.openRollout("db")
	u.counts(".tile.stable.ready", 4)

	u.reviewImage("app:v2")
	u.sees("dialog .moves > :first-child", "1 unit of db, which the plugin chooses")
	u.fitsEveryScreen("third-party-set-image")
	u.confirm()
	set.WaitVersions("v1 v1 v1 v2")
	u.sees("#situation", "Waiting for your approval, with 1 of 4 units updated")
	u.reads(".tile.new strong", "db-3")
	u.sees("#changes ins", "image: app:v2")
	u.fitsEveryScreen("third-party")

	u.begin("promote")
	u.confirm()
	rollout.WaitPausedAt(3)
	u.begin("abort")
	u.reads("dialog .chips li", "db-2 db-3")
	u.confirm()
	set.WaitVersions("v1 v1 v1 v1")
	u.begin("undo")
	u.sees("dialog ins", "image: app:v1")
	u.confirm()
	rollout.WaitPhase(harness.Healthy)
}

func TestAPluginWhoseUnitsAreNoPods(t *testing.T) {
	h := harness.New(t)
	for _, name := range []string{"settings", "copy-0", "copy-1"} {
		h.Kubectl("create", "configmap", name, "--from-literal=value=v1")
	}
	h.Kubectl("label", "configmap", "copy-0", "copy-1", "example.com/follows=settings")
	rollout := h.NewRollout("settings", "strategy: {"+harness.PausingAt(50)+"}",
		"resourcePlugin: {name: example/settings, workloadRef: {apiVersion: v1, kind: ConfigMap, name: settings}}")
	rollout.WaitPhase(harness.Healthy)
	h.Kubectl("patch", "configmap", "settings", "--patch", `{"data":{"value":"v2"}}`)

	u := newUser(h)
	u.openRollout("settings")
	u.sees("#situation", "Waiting for your approval, with 1 of 2 units updated")
	u.sees("#pods", "example/settings does not say which pods", "2 of 2 ready, and 1 on the new revision")
	u.sees("#changes", "No pod template of settings is known")
	u.counts(`[data-action="set-image"][aria-disabled], [data-action="undo"][aria-disabled]`, 2)
	u.fitsEveryScreen("no-pods")
	u.begin("promote")
	u.sees("dialog .moves", "1 unit of settings")
	u.confirm()
	h.Eventually(func() error {
		return harness.Equal("the copies", h.ConfigValue("copy-0")+" "+h.ConfigValue("copy-1"), "v2 v2")
	})
}

// The objects are put as a plugin would have left them. The instance id keeps our controller away.
func TestUnitsOfSeveralPods(t *testing.T) {
	h := harness.New(t)
	h.SetConfig("model", "v2")
	for name, labels := range map[string]string{
		"model-0": "unit: a, revision: one, lead: x", "model-0-1": "unit: a, revision: one", "model-1": "unit: b, revision: two, lead: x", "model-1-1": "unit: b, revision: two",
	} {
		h.Apply(fmt.Sprintf(`{apiVersion: v1, kind: Pod, metadata: {name: %s, labels: {app: model, %s}}, spec: {containers: [{name: app, image: app}]}}`, name, labels))
	}
	h.Apply(fmt.Sprintf(`{apiVersion: argoproj.io/v1alpha1, kind: Rollout, metadata: {name: model, labels: {%s: stopped}},
		spec: {strategy: {canary: {}}, resourcePlugin: {name: example/groups, workloadRef: {apiVersion: v1, kind: ConfigMap, name: model}}}}`, v1alpha1.LabelKeyControllerInstanceID))
	h.Patch(v1alpha1.RolloutGVR, "model", `status: {stableRS: one, currentPodHash: two, selector: "app=model,lead",
  resourcePlugin: {layout: {podSelector: app=model, unitLabel: unit, revisionLabel: revision}}}`, "status")

	u := newUser(h)
	u.openRollout("model")
	u.reads(".group h3", "model-0 2/2 ready model-1 2/2 ready · 2 new")
	u.click(`[data-pod="model-1-1"]`)
	u.sees("#pod", "Unit model-1")
}
