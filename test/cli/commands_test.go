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
)

func TestCommandsWithPluginWorkloadRef(t *testing.T) {
	h := harness.New(t)
	h.StatefulSet("db", 2, harness.Parallel)
	tourCommands(h, "resourcePlugin: {name: statefulset, "+referenceTo("db")+"}")
}

func TestCommandsWithSpecWorkloadRef(t *testing.T) {
	h := harness.New(t)
	h.StatefulSet("db", 2, harness.Parallel)
	tourCommands(h, "resourcePlugin: {name: statefulset}\n"+referenceTo("db"))
}

func TestCommandsWithTemplate(t *testing.T) {
	tourCommands(harness.New(t), "resourcePlugin: {name: statefulset}\n"+twoPods("db"))
}

// tourCommands takes the two pods of StatefulSet db from the Rollout's creation to its release.
func tourCommands(h *harness.H, naming string) {
	t, db, rollout := h.T, h.Workload("StatefulSet", "db"), h.Rollout("db")
	h.Apply("apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: db}\nspec:\n  " +
		strings.NewReplacer("\n", "\n  ", "replicas: 2", "replicas: 0").Replace(twoPods("namesake")))
	file := save(h, manifestOf("Rollout", "db", naming+"\nstrategy: {"+halfThenPause+"}"))
	run(h, "lint", "-f", file)
	assert.Equal(t, "rollout.argoproj.io/db created\n", run(h, "create", "-f", file))
	assert.Regexp(t, `Healthy\n$`, run(h, "status", "db"))
	assert.Contains(t, fail(h, "undo", "db"), "no earlier revision")
	assert.Contains(t, fail(h, "set", "image", "db", "other=app:v2"), `unable to find container named "other"`)

	run(h, "set", "image", "db", "app=app:v2")
	assert.NotContains(t, run(h, "status", "db", "--watch=false"), "Healthy")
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
`, h.Namespace, status.Message, status.CurrentPodHash, status.StableRS), tree(h, "db"))
	assert.Contains(t, steady(run(h, "list", "rollouts")), "\ndb Canary Paused 1/2 50 2/2 2 1 2\n")

	run(h, "abort", "db")
	rollout.WaitPhase(harness.Degraded)
	assert.Contains(t, fail(h, "status", "db"), "The rollout is in a degraded state with message: RolloutAborted")
	db.WaitVersions("v1 v1")
	run(h, "retry", "rollout", "db")
	rollout.WaitPausedAt(1)
	run(h, "promote", "db")
	run(h, "status", "db")
	require.Equal(t, "v2 v2", db.Versions())

	assert.Contains(t, fail(h, "undo", "db", "--to-revision=7"), "unable to find specified revision 7")
	assert.Contains(t, run(h, "undo", "db", "--to-revision=2"), "skipped rollback")
	run(h, "undo", "db")
	assert.Equal(t, status.StableRS, rollout.WaitPausedAt(1).Status.CurrentPodHash, "undo gives the same revision, not a likeness")
	run(h, "undo", "db", "--to-revision=2")
	run(h, "status", "db")
	require.Equal(t, "v2 v2", db.Versions())

	run(h, "pause", "db")
	rollout.WaitPhase(harness.Paused)
	run(h, "promote", "db")
	rollout.WaitPhase(harness.Healthy)
	before := db.Restarts()
	run(h, "restart", "db")
	rollout.Wait(func(r *api.Rollout) error { return harness.Equal("restarted", r.Status.RestartedAt != nil, true) })
	run(h, "status", "db")
	restarted := db.Restarts()
	assert.Equal(t, before["db-0"]+1, restarted["db-0"])

	assert.Contains(t, run(h, "release", "db"), `statefulset "db" released`)
	requireReleased(h, db)
	assert.Equal(t, "v2 v2", db.Versions())
	assert.Equal(t, restarted, db.Restarts())
}

func TestCommandsOnADaemonSet(t *testing.T) {
	h := harness.New(t)
	agent := h.DaemonSet("agent", 2)
	rollout := agent.Rollout(halfThenPause)

	assert.Equal(t, "daemonset \"agent\" image updated\n", run(h, "set", "image", "agent", "*=app:v2"))
	rollout.WaitPausedAt(1)
	drawn := tree(h, "agent")
	requireAll(h, drawn, "▤ agent DaemonSet", "ActualWeight: 50", "Desired: 2", "canary app:v2", "stable app:v1")
	for _, pod := range agent.Pods() {
		requireAll(h, drawn, pod.Name+" Pod ✔ Running AGE ready:1/1,node:"+pod.Spec.NodeName)
	}
	assert.Contains(t, steady(run(h, "list", "rollouts")), "\nagent Canary Paused 1/2 50 2/2 2 1 2\n")
	assert.Contains(t, fail(h, "release", "agent"), "1 of 2 pods")

	run(h, "undo", "agent")
	run(h, "status", "agent")
	require.Equal(t, "v1 v1", agent.Versions())
	run(h, "release", "agent")
	requireReleased(h, agent)
}

func TestGetShowsAnalysisAndWhatIsAwaited(t *testing.T) {
	h := harness.New(t)
	db := h.StatefulSet("db", 2, harness.Parallel)
	h.Apply(manifestOf("AnalysisTemplate", "smoke",
		`metrics: [{name: smoke, provider: {job: {spec: {template: {spec: {restartPolicy: Never, containers: [{name: smoke, image: smoke, command: [sleep, "600"]}]}}}}}}]`))
	rollout := db.Rollout(`canary: {steps: [{setWeight: 50}, {analysis: {templates: [{templateName: smoke}]}}]}`)

	db.SetImage("v2")
	// The status names the run before it is made.
	h.Eventually(func() error { return harness.Contains("the tree", tree(h, "db"), "AnalysisRun", "Job") })
	analysis := rollout.Get().Status.Canary.CurrentStepAnalysisRunStatus.Name
	assert.Regexp(t, `(?s)revision:2.*α `+analysis+` AnalysisRun.*revision:1`, tree(h, "db"))
	run(h, "terminate", "analysisrun", analysis)
	rollout.WaitPhase(harness.Paused, "Inconclusive")
	run(h, "promote", "db", "--full")
	rollout.WaitPhase(harness.Healthy)

	db.SetImage("crashloop")
	h.Eventually(func() error {
		return harness.Contains("the tree", tree(h, "db"), "pod db-1", "db-1 Pod ✖ CrashLoopBackOff", "ActualWeight: 0", "Ready: 1")
	})
}

func TestWatchesFollowAnUpdate(t *testing.T) {
	h := harness.New(t)
	db := h.StatefulSet("db", 2, harness.Parallel)
	file := save(h, manifestOf("Rollout", "db", "resourcePlugin: {name: statefulset, "+referenceTo("db")+"}\nstrategy: {"+halfThenPause+"}"))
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
	run(h, "get", "rollout", "db", "--watch", "--timeout-seconds=1")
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
			return harness.Contains("the output", steady(string(output)), text)
		})
	}
}

func TestCreateReadsWholeFiles(t *testing.T) {
	h := harness.New(t)
	rollout := manifestOf("Rollout", "db", "resourcePlugin: {name: statefulset, config: {onAbort: hold}, "+referenceTo("db")+"}\nstrategy: {canary: {}}")
	template := manifestOf("AnalysisTemplate", "smoke", "metrics: [{name: smoke, provider: {}}]")

	assert.Contains(t, fail(h, "create", "-f", save(h, rollout+"---\napiVersion: v1\nkind: Service\n")), "nothing in the file was created")
	assert.Contains(t, fail(h, "create", "-f", save(h, "# nothing\n")), "holds no objects")
	assert.Contains(t, fail(h, "create", "-f", save(h, strings.Replace(rollout, "canary", "canery", 1))), `unknown field "spec.strategy.canery"`)
	assert.Equal(t, "analysistemplate.argoproj.io/smoke created\nrollout.argoproj.io/db created\n",
		run(h, "create", "-f", save(h, "\ufeff"+strings.ReplaceAll(template+"---\n"+rollout, "\n", "\r\n"))))
	assert.Equal(t, map[string]any{"onAbort": "hold"}, map[string]any(h.Rollout("db").Get().Plugin.Config))

	assert.Contains(t, fail(h, "status", "db"), `StatefulSet "db" was not found`)
	requireAll(h, tree(h, "db"), "▤ db StatefulSet ⚠ NotFound")
	assert.Equal(t, "rollout \"db\" deleted\n", run(h, "release", "db"))
}

func TestOrdinaryRolloutsAreAsWithTheReleasedCLI(t *testing.T) {
	h := harness.New(t)
	spec := twoPods("web") + "\nstrategy: {" + halfThenPause + "}"
	file := save(h, manifestOf("Rollout", "web", spec))
	rollout := h.Rollout("web")
	same := func(args ...string) {
		t.Helper()
		// The Rollout's counts may change between the two commands.
		h.Eventually(func() error {
			released, releasedErr := h.Run(cluster.ReleasedCLI, args...)
			ours, ourErr := h.Run(cluster.OurCLI, args...)
			return errors.Join(harness.Equal(fmt.Sprint("the output of ", args), steady(ours), steady(released)), harness.Equal("success", ourErr == nil, releasedErr == nil))
		})
	}

	same("lint", "-f", file)
	same("lint", "-f", save(h, manifestOf("Rollout", "web", strings.Replace(spec, "50", "150", 1))))
	assert.Equal(t, "rollout.argoproj.io/web created\n", run(h, "create", "-f", file))
	same("create", "-f", file)
	rollout.WaitPhase(harness.Healthy)
	same("status", "web")
	same("set", "image", "web", "other=app:v2")

	assert.Equal(t, "rollout \"web\" image updated\n", run(h, "set", "image", "web", "app=app:v2"))
	rollout.WaitPausedAt(1)
	h.Eventually(func() error { return harness.Equal("pods", len(h.Pods()), 2) })
	same("get", "rollout", "web")
	same("get", "rollout", "missing")
	same("list", "rollouts")
	same("status", "web", "--watch=false")
	same("undo", "web", "--to-revision=7")

	assert.Equal(t, "rollout 'web' undo\n", run(h, "undo", "web"))
	assert.Equal(t, "app:v1", rollout.Get().Spec.Template.Spec.Containers[0].Image)
	assert.Contains(t, fail(h, "release", "web", "--force"), "has no resource plugin")
	assert.Nil(t, rollout.Get().DeletionTimestamp)
}
