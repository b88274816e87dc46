package cli_test

import (
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	pluginapi "github.com/argoproj-labs/rollouts-resource-plugin/pkg/apis/resourceplugin/v1alpha1"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/cluster"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/harness"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/ourcli"
)

func rolloutPluginFor(name string) string {
	return ourcli.ManifestOf(pluginapi.RolloutPluginKind, name, "plugin: {name: statefulset-plugin}\n"+ourcli.ReferenceTo(name)+"\nstrategy: {"+halfThenPause+"}")
}

// waitRow waits until kubectl's row for the RolloutPlugin holds every part.
func waitRow(h *harness.H, name string, parts ...string) {
	h.T.Helper()
	h.Eventually(func() error {
		return harness.Contains("the row", ourcli.Steady(h.Kubectl("get", "rolloutplugin", name, "--no-headers")), parts...)
	})
}

// Not parallel: it takes the CRD away from the whole cluster, and has put it back before the others begin.
func TestControllerStartsWithoutTheRolloutPluginCRD(t *testing.T) {
	h := harness.Serial(t)
	name := pluginapi.RolloutPluginGVR.GroupResource().String()
	install := h.Cluster.Manifests.Install
	at := slices.IndexFunc(install, func(object *unstructured.Unstructured) bool { return object.GetName() == name })
	h.Kubectl("delete", "crd", name)

	controller := h.OwnController(cluster.ControllerOptions{})
	h.StatefulSet("plain", 1).Rollout(halfThenPause)
	h.Eventually(func() error {
		log, err := os.ReadFile(controller.LogFile)
		require.NoError(t, err)
		return harness.Contains("the log", string(log), "RolloutPlugins are not reconciled until their CRD")
	})

	require.NoError(t, h.Cluster.Apply(h.Ctx, "", slices.Clone(install[at:at+1])))
	h.StatefulSet("db", 1)
	h.Eventually(func() error { _, err := h.TryApply(rolloutPluginFor("db")); return err })
	waitRow(h, "db", "db Successful")
}

func TestWalkThroughScript(t *testing.T) {
	h := harness.New(t)
	script := h.Cluster.Command(h.Ctx, "../rolloutplugin/test-statefulset-canary.sh")
	script.Env = append(script.Env, "TIMEOUT=120")
	output, err := script.CombinedOutput()
	require.NoError(t, err, string(output))
	ourcli.RequireAll(h, string(output), "ok: paused at 80%", "\nPASS\n")
}

func TestRolloutPluginMirrorsItsRollout(t *testing.T) {
	h := harness.New(t)
	db, rollout := h.StatefulSet("db", 2, harness.Parallel), h.Rollout("db")
	assert.Equal(t, "rolloutplugin.argoproj.io/db created\n", ourcli.Run(h, "create", "-f", ourcli.Save(h, rolloutPluginFor("db"))))
	waitRow(h, "db", "db Successful 2 2 2 2")
	assert.Contains(t, ourcli.Steady(h.Kubectl("get", "rolloutplugins")), "NAME PHASE STEP REPLICAS UPDATED READY AGE MESSAGE\n")

	h.Kubectl("set", "image", "statefulset/db", "app=app:v2")
	waitRow(h, "db", "db Paused 1 2 1 2", "CanaryPauseStep")
	rollout.Abort()
	waitRow(h, "db", "db Failed 0 2 0 2", "RolloutAborted")
	db.WaitVersions("v1 v1")
	rollout.Retry()
	rollout.WaitPausedAt(1)
	rollout.Promote()
	waitRow(h, "db", "db Successful 2 2 2 2")

	rollout.Patch("spec: {paused: true, strategy: {canary: {steps: []}}}")
	waitRow(h, "db", "db Paused")
	h.Eventually(func() error { return harness.Equal("steps", len(rollout.Get().Spec.Strategy.Canary.Steps), 2) })

	h.Kubectl("delete", "rolloutplugin", "db")
	h.Eventually(func() error {
		return harness.Equal("the Rollout", h.Kubectl("get", "rollout", "db", "--ignore-not-found"), "")
	})
	ourcli.RequireReleased(h, db)
}

func TestRolloutPluginSaysWhatIsWrong(t *testing.T) {
	h := harness.New(t)
	db := h.StatefulSet("db", 1)
	for _, mistake := range []struct{ right, wrong, message string }{
		{"kind: StatefulSet,", "kind: StatefulSet, namespace: other,", "only manages workloads of its own namespace"},
		{"setWeight", "setWeigth", `unknown field "spec.strategy.canary.steps[0].setWeigth"`},
		{"-plugin}", "-plugin, config: {onabort: hold}}", `spec.plugin.config has the unknown key "onabort"`},
	} {
		h.Apply(strings.Replace(rolloutPluginFor("db"), mistake.right, mistake.wrong, 1))
		waitRow(h, "db", "db Failed", mistake.message)
	}
	h.Apply(rolloutPluginFor("db"))
	waitRow(h, "db", "db Successful")

	taken := h.NewRollout("web", ourcli.TwoPods("web"), "replicas: 0\nstrategy: {canary: {}}")
	h.Apply(rolloutPluginFor("web"))
	waitRow(h, "web", "web Failed", "does not belong to this RolloutPlugin")
	assert.Nil(t, taken.Get().Plugin)

	assert.Contains(t, ourcli.Run(h, "release", "db"), `rolloutplugin "db" deleted`)
	h.Stays(time.Second, func() error {
		return harness.Equal("what is left", h.Kubectl("get", "rolloutplugin/db", "rollout/db", "--ignore-not-found"), "")
	})
	ourcli.RequireReleased(h, db)
}
