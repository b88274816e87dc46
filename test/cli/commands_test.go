package cli_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/cluster"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/harness"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/ourcli"
)

func TestCommandsWithPluginWorkloadRef(t *testing.T) {
	h := harness.New(t)
	h.StatefulSet("db", 2, harness.Parallel)
	tourCommands(h, "resourcePlugin: {name: statefulset, "+ourcli.ReferenceTo("db")+"}")
}

func TestCommandsWithSpecWorkloadRef(t *testing.T) {
	h := harness.New(t)
	h.StatefulSet("db", 2, harness.Parallel)
	tourCommands(h, "resourcePlugin: {name: statefulset}\n"+ourcli.ReferenceTo("db"))
}

func TestCommandsWithTemplate(t *testing.T) {
	tourCommands(harness.New(t), "resourcePlugin: {name: statefulset}\n"+ourcli.TwoPods("db"))
}

// tourCommands takes the two pods of StatefulSet db from the Rollout's creation to its release.
func tourCommands(h *harness.H, naming string) {
	t, db, rollout := h.T, h.Workload("StatefulSet", "db"), h.Rollout("db")
	h.Apply("apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: db}\nspec:\n  " +
		strings.NewReplacer("\n", "\n  ", "replicas: 2", "replicas: 0").Replace(ourcli.TwoPods("namesake")))
	file := ourcli.Save(h, ourcli.ManifestOf("Rollout", "db", naming+"\nstrategy: {"+halfThenPause+"}"))
	ourcli.Run(h, "lint", "-f", file)
	assert.Equal(t, "rollout.argoproj.io/db created\n", ourcli.Run(h, "create", "-f", file))
	assert.Regexp(t, `Healthy\n$`, ourcli.Run(h, "status", "db"))
	assert.Contains(t, ourcli.Fail(h, "undo", "db"), "no earlier revision")
	assert.Contains(t, ourcli.Fail(h, "set", "image", "db", "other=app:v2"), `unable to find container named "other"`)

	ourcli.Run(h, "set", "image", "db", "app=app:v2")
	assert.NotContains(t, ourcli.Run(h, "status", "db", "--watch=false"), "Healthy")
	status := rollout.WaitPausedAt(1).Status
	assert.Equal(t, "app:v1", h.Kubectl("get", "deployment", "db", "-o", "jsonpath={..image}"))
	assert.Equal(t, fmt.Sprintf(`Name: db
Namespace: %s
Status: ॥ Paused
Message: %s
Strategy: Canary
 Step: 1/2
 SetWeight: 50
 ActualWeight: 50
Images: app:v1 (stable)
 app:v2 (canary)
Replicas:
 Desired: 2
 Current: 2
 Updated: 1
 Ready: 2
 Available: 2

NAME KIND STATUS AGE INFO
⟳ db Rollout ॥ Paused AGE
└──▤ db StatefulSet AGE plugin:statefulset
 ├──# revision:2
 │ └──⧉ db-%s ControllerRevision ✔ Healthy AGE canary app:v2
 │ └──□ db-1 Pod ✔ Running AGE ready:1/1
 └──# revision:1
 └──⧉ db-%s ControllerRevision ✔ Healthy AGE stable app:v1
 └──□ db-0 Pod ✔ Running AGE ready:1/1
`, h.Namespace, status.Message, status.CurrentPodHash, status.StableRS), ourcli.Tree(h, "db"))
	assert.Contains(t, ourcli.Steady(ourcli.Run(h, "list", "rollouts")), "\ndb Canary Paused 1/2 50 2/2 2 1 2\n")

	ourcli.Run(h, "abort", "db")
	rollout.WaitPhase(harness.Degraded)
	assert.Contains(t, ourcli.Fail(h, "status", "db"), "The rollout is in a degraded state with message: RolloutAborted")
	db.WaitVersions("v1 v1")
	ourcli.Run(h, "retry", "rollout", "db")
	rollout.WaitPausedAt(1)
	ourcli.Run(h, "promote", "db")
	ourcli.Run(h, "status", "db")
	require.Equal(t, "v2 v2", db.Versions())

	assert.Contains(t, ourcli.Fail(h, "undo", "db", "--to-revision=7"), "unable to find specified revision 7")
	assert.Contains(t, ourcli.Run(h, "undo", "db", "--to-revision=2"), "skipped rollback")
	ourcli.Run(h, "undo", "db")
	assert.Equal(t, status.StableRS, rollout.WaitPausedAt(1).Status.CurrentPodHash, "undo gives the same revision, not a likeness")
	ourcli.Run(h, "undo", "db", "--to-revision=2")
	ourcli.Run(h, "status", "db")
	require.Equal(t, "v2 v2", db.Versions())

	ourcli.Run(h, "pause", "db")
	rollout.WaitPhase(harness.Paused)
	ourcli.Run(h, "promote", "db")
	rollout.WaitPhase(harness.Healthy)
	before := db.Restarts()
	harness.AgePods()
	ourcli.Run(h, "restart", "db")
	rollout.Wait(func(r *api.Rollout) error { return harness.Equal("restarted", r.Status.RestartedAt != nil, true) })
	ourcli.Run(h, "status", "db")
	restarted := db.Restarts()
	assert.Equal(t, before["db-0"]+1, restarted["db-0"])

	assert.Contains(t, ourcli.Run(h, "release", "db"), `statefulset "db" released`)
	ourcli.RequireReleased(h, db)
	assert.Equal(t, "v2 v2", db.Versions())
	assert.Equal(t, restarted, db.Restarts())
}

func TestCommandsOnADaemonSet(t *testing.T) {
	h := harness.New(t)
	agent := h.DaemonSet("agent", 2)
	rollout := agent.Rollout(halfThenPause)

	assert.Equal(t, "daemonset \"agent\" image updated\n", ourcli.Run(h, "set", "image", "agent", "*=app:v2"))
	rollout.WaitPausedAt(1)
	drawn := ourcli.Tree(h, "agent")
	ourcli.RequireAll(h, drawn, "▤ agent DaemonSet", "ActualWeight: 50", "Desired: 2", "canary app:v2", "stable app:v1")
	for _, pod := range agent.Pods() {
		ourcli.RequireAll(h, drawn, pod.Name+" Pod ✔ Running AGE ready:1/1,node:"+pod.Spec.NodeName)
	}
	assert.Contains(t, ourcli.Steady(ourcli.Run(h, "list", "rollouts")), "\nagent Canary Paused 1/2 50 2/2 2 1 2\n")
	assert.Contains(t, ourcli.Fail(h, "release", "agent"), "1 of 2 pods")

	ourcli.Run(h, "undo", "agent")
	ourcli.Run(h, "status", "agent")
	require.Equal(t, "v1 v1", agent.Versions())
	ourcli.Run(h, "release", "agent")
	ourcli.RequireReleased(h, agent)
}

func TestGetShowsAnalysisAndWhatIsAwaited(t *testing.T) {
	h := harness.New(t)
	db := h.StatefulSet("db", 2, harness.Parallel)
	h.Apply(ourcli.ManifestOf("AnalysisTemplate", "smoke",
		`metrics: [{name: smoke, provider: {job: {spec: {template: {spec: {restartPolicy: Never, containers: [{name: smoke, image: smoke, command: [sleep, "600"]}]}}}}}}]`))
	rollout := db.Rollout(`canary: {steps: [{setWeight: 50}, {analysis: {templates: [{templateName: smoke}]}}]}`)

	db.SetImage("v2")
	// The status names the run before it is made.
	h.Eventually(func() error { return harness.Contains("the tree", ourcli.Tree(h, "db"), "AnalysisRun", "Job") })
	analysis := rollout.Get().Status.Canary.CurrentStepAnalysisRunStatus.Name
	assert.Regexp(t, `(?s)revision:2.*α `+analysis+` AnalysisRun.*revision:1`, ourcli.Tree(h, "db"))
	ourcli.Run(h, "terminate", "analysisrun", analysis)
	rollout.WaitPhase(harness.Paused, "Inconclusive")
	ourcli.Run(h, "promote", "db", "--full")
	rollout.WaitPhase(harness.Healthy)

	db.SetImage("crashloop")
	h.Eventually(func() error {
		return harness.Contains("the tree", ourcli.Tree(h, "db"), "pod db-1", "db-1 Pod ✖ CrashLoopBackOff", "ActualWeight: 0", "Ready: 1")
	})
}

func TestWatchesFollowAnUpdate(t *testing.T) {
	h := harness.New(t)
	db := h.StatefulSet("db", 2, harness.Parallel)
	file := ourcli.Save(h, ourcli.ManifestOf("Rollout", "db", "resourcePlugin: {name: statefulset, "+ourcli.ReferenceTo("db")+"}\nstrategy: {"+halfThenPause+"}"))
	created := watch(h, "create", "-f", file, "--watch", "--no-color")
	created("⟳ db Rollout ✔ Healthy")
	got, listed := watch(h, "get", "rollout", "db", "--watch", "--no-color"), watch(h, "list", "rollouts", "--watch")
	got("⟳ db Rollout ✔ Healthy")
	listed("db Canary Healthy 2/2 100 2/2 2 2 2")

	db.SetImage("v2")
	created("canary app:v2")
	got("⟳ db Rollout ॥ Paused")
	got("canary app:v2\n │ └──□ db-1 Pod ✔ Running")
	listed("db Canary Paused 1/2 50 2/2 2 1 2")
	ourcli.Run(h, "get", "rollout", "db", "--watch", "--timeout-seconds=1")
}

// watch starts a command that runs until the test ends, and returns a function that waits for it to print a text.
func watch(h *harness.H, args ...string) func(text string) {
	h.T.Helper()
	program, err := cluster.Build(h.Ctx, cluster.OurCLI)
	require.NoError(h.T, err)
	log := filepath.Join(h.T.TempDir(), "output")
	process, err := cluster.StartProcess(h.Cluster.Command(h.Ctx, program, append(args, "--namespace", h.Namespace)...), log)
	require.NoError(h.T, err)
	h.T.Cleanup(process.Kill)
	return func(text string) {
		h.T.Helper()
		h.Eventually(func() error {
			require.NoError(h.T, process.Err())
			output, err := os.ReadFile(log)
			require.NoError(h.T, err)
			return harness.Contains("the output", ourcli.Steady(string(output)), text)
		})
	}
}

func TestCreateReadsWholeFiles(t *testing.T) {
	h := harness.New(t)
	rollout := ourcli.ManifestOf("Rollout", "db", "resourcePlugin: {name: statefulset, config: {onAbort: hold}, "+ourcli.ReferenceTo("db")+"}\nstrategy: {canary: {}}")
	template := ourcli.ManifestOf("AnalysisTemplate", "smoke", "metrics: [{name: smoke, provider: {}}]")

	assert.Contains(t, ourcli.Fail(h, "create", "-f", ourcli.Save(h, rollout+"---\napiVersion: v1\nkind: Service\n")), "nothing in the file was created")
	assert.Contains(t, ourcli.Fail(h, "create", "-f", ourcli.Save(h, "# nothing\n")), "holds no objects")
	assert.Contains(t, ourcli.Fail(h, "create", "-f", ourcli.Save(h, strings.Replace(rollout, "canary", "canery", 1))), `unknown field "spec.strategy.canery"`)
	assert.Equal(t, "analysistemplate.argoproj.io/smoke created\nrollout.argoproj.io/db created\n",
		ourcli.Run(h, "create", "-f", ourcli.Save(h, "\ufeff"+strings.ReplaceAll(template+"---\n"+rollout, "\n", "\r\n"))))
	assert.Equal(t, map[string]any{"onAbort": "hold"}, map[string]any(h.Rollout("db").Get().Plugin.Config))

	assert.Contains(t, ourcli.Fail(h, "status", "db"), `StatefulSet "db" was not found`)
	ourcli.RequireAll(h, ourcli.Tree(h, "db"), "▤ db StatefulSet ⚠ NotFound")
	assert.Equal(t, "rollout \"db\" deleted\n", ourcli.Run(h, "release", "db"))
}

func TestOrdinaryRolloutsAreAsWithTheReleasedCLI(t *testing.T) {
	h := harness.New(t)
	spec := ourcli.TwoPods("web") + "\nstrategy: {" + halfThenPause + "}"
	file := ourcli.Save(h, ourcli.ManifestOf("Rollout", "web", spec))
	rollout := h.Rollout("web")
	same := func(args ...string) {
		t.Helper()
		// The Rollout's counts may change between the two commands.
		h.Eventually(func() error {
			released, releasedErr := h.Run(cluster.ReleasedCLI, args...)
			ours, ourErr := h.Run(cluster.OurCLI, args...)
			return errors.Join(harness.Equal(fmt.Sprint("the output of ", args), ourcli.Steady(ours), ourcli.Steady(released)), harness.Equal("success", ourErr == nil, releasedErr == nil))
		})
	}

	same("lint", "-f", file)
	same("lint", "-f", ourcli.Save(h, ourcli.ManifestOf("Rollout", "web", strings.Replace(spec, "50", "150", 1))))
	assert.Equal(t, "rollout.argoproj.io/web created\n", ourcli.Run(h, "create", "-f", file))
	same("create", "-f", file)
	rollout.WaitPhase(harness.Healthy)
	same("status", "web")
	same("set", "image", "web", "other=app:v2")

	assert.Equal(t, "rollout \"web\" image updated\n", ourcli.Run(h, "set", "image", "web", "app=app:v2"))
	rollout.WaitPausedAt(1)
	h.Eventually(func() error { return harness.Equal("pods", len(h.Pods()), 2) })
	same("get", "rollout", "web")
	same("get", "rollout", "missing")
	same("list", "rollouts")
	same("status", "web", "--watch=false")
	same("undo", "web", "--to-revision=7")

	assert.Equal(t, "rollout 'web' undo\n", ourcli.Run(h, "undo", "web"))
	assert.Equal(t, "app:v1", rollout.Get().Spec.Template.Spec.Containers[0].Image)
	assert.Contains(t, ourcli.Fail(h, "release", "web", "--force"), "has no resource plugin")
	assert.Nil(t, rollout.Get().DeletionTimestamp)
}
