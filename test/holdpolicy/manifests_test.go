package holdpolicy

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/cluster"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/harness"
)

var (
	shapes = map[string]shape{"partition": partitionZero, "OnDelete": onDelete, "DaemonSet": rollingAgent}
	ways   = map[string][]string{
		"client-side": clientSide, "server-side": serverSide, "forced": append(slices.Clone(serverSide), "--force-conflicts"), "replaced": {"replace"},
	}
)

func TestAnyManifestTakesItsSteps(t *testing.T) {
	t.Parallel()
	for shapeName, s := range shapes {
		for way, command := range ways {
			t.Run(shapeName+" "+way, func(t *testing.T) {
				h := harness.New(t)
				db := newApp(h, s, command)
				rollout := db.Rollout(halfThenPause)

				db.sync("v1")
				db.sync("v2")
				db.WaitCount(map[string]int{"v1": 1, "v2": 1})
				rollout.WaitPausedAt(1)
				db.sync("v2")
				rollout.StaysAt(harness.Paused, 1, time.Second)
				assert.Equal(t, map[string]int{"v1": 1, "v2": 1}, db.Count())

				rollout.Abort()
				db.WaitVersions("v1 v1")
				db.sync("v2")
				db.StaysVersions("v1 v1", time.Second)
				db.sync("v1")
				rollout.WaitPhase(harness.Healthy)

				assert.Len(t, db.Restarts(), 1, "only the canary may have been replaced")
				for _, change := range h.History().Changes {
					if state, isRollout := change.Object.(*api.Rollout); isRollout {
						require.NoError(t, warns("HoldContested", false)(state))
					}
				}
			})
		}
	}
}

func TestAnyManifestIsHeldWhileTheControllerIsDown(t *testing.T) {
	t.Parallel()
	for name, s := range shapes {
		t.Run(name, func(t *testing.T) {
			h := harness.New(t)
			controller := h.OwnController(cluster.ControllerOptions{})
			db := newApp(h, s, ways["forced"])
			rollout := db.Rollout(halfThenPause)
			controller.Kill()

			// An apply that is not forced comes first, since it would conflict with the other tools.
			for _, way := range []string{"server-side", "forced", "client-side", "replaced"} {
				db.command = ways[way]
				db.sync("v2")
			}
			db.StaysVersions("v1 v1", 2*time.Second)
			require.NoError(t, controller.Restart())
			rollout.WaitPausedAt(1)
			rollout.Promote()
			db.WaitVersions("v2 v2")
		})
	}
}

func TestReleaseRestoresWhatTheManifestDeclaresNow(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		before     shape
		now, field string
		want       string
	}{
		"to OnDelete":        {partitionZero, "{type: OnDelete}", ".type", "OnDelete"},
		"from OnDelete":      {onDelete, "{type: RollingUpdate}", ".type", "RollingUpdate"},
		"OnDelete dropped":   {onDelete, "", ".type", "RollingUpdate"},
		"another partition":  {partitionZero, "{rollingUpdate: {partition: 1}}", ".rollingUpdate.partition", "1"},
		"agent to OnDelete":  {rollingAgent, "{type: OnDelete}", ".type", "OnDelete"},
		"agent's new budget": {rollingAgent, "{type: RollingUpdate, rollingUpdate: {maxUnavailable: 2}}", "['type','rollingUpdate']", `RollingUpdate {"maxSurge":0,"maxUnavailable":2}`},
	} {
		for _, way := range []string{"client-side", "server-side"} {
			t.Run(name+" "+way, func(t *testing.T) {
				h := harness.New(t)
				db := newApp(h, c.before, ways[way])
				rollout := db.Rollout(halfThenPause)
				db.strategy = c.now
				db.sync("v1")
				// A write that is no apply says nothing of the manifest.
				h.Kubectl("annotate", db.kind, "db", "owner=me")

				if way == "client-side" {
					rollout.Delete()
				} else {
					output, err := h.Run(cluster.OurCLI, "release", "db")
					require.NoError(t, err, output)
				}
				assert.Equal(t, c.want, h.Kubectl("get", db.kind, "db", "--output=jsonpath={.spec.updateStrategy"+c.field+"}"))
				assert.NotContains(t, h.Kubectl("get", db.kind, "db", "--output=jsonpath={.metadata}"), "resourceplugin.argoproj.io")
				assert.Empty(t, db.Restarts())
			})
		}
	}
}

func TestReleaseRestoresNothingMidUpdateUntilTheUserSaysSo(t *testing.T) {
	t.Parallel()
	for name, s := range map[string]shape{"StatefulSet": partitionZero, "DaemonSet": rollingAgent} {
		for _, ending := range []string{"released", "deleted and released", "deleted and reverted"} {
			t.Run(name+" "+ending, func(t *testing.T) {
				h := harness.New(t)
				db := newApp(h, s, serverSide)
				rollout := db.Rollout(halfThenPause)
				db.sync("v2")
				rollout.WaitPausedAt(1)

				args, want := []string{"release", "db", "--force"}, "v2 v2"
				if ending != "released" {
					rollout.Delete()
					rollout.WaitEvent("HoldLeftOn", "release db --force")
					db.sync("v2")
					h.Stays(2*time.Second, func() error { return harness.Equal("pods on v1", db.Count()["v1"], 1) })
					output, err := h.Run(cluster.OurCLI, "release", "db")
					require.Error(t, err, output)
					assert.Contains(t, output, "would move 1 of 2 pods")
				}
				if ending == "deleted and reverted" {
					db.sync("v1")
					h.Eventually(func() error {
						return harness.Equal("observed", h.Kubectl("get", s.kind, "db", "--output=jsonpath={.status.observedGeneration}"),
							h.Kubectl("get", s.kind, "db", "--output=jsonpath={.metadata.generation}"))
					})
					for _, pod := range db.Pods() {
						h.DeletePod(pod.Name)
					}
					db.WaitVersions("v1 v1")
					args, want = args[:2], "v1 v1"
				}
				output, err := h.Run(cluster.OurCLI, args...)
				require.NoError(t, err, output)
				db.WaitVersions(want)
				assert.NotContains(t, h.Kubectl("get", s.kind, "db", "--output=jsonpath={.metadata}"), "resourceplugin.argoproj.io")
			})
		}
	}
}

func TestAnInvalidStrategyNeverBlocksTheRelease(t *testing.T) {
	h := harness.New(t)
	db, agent := h.StatefulSet("db", 1), h.DaemonSet("agent", 1)
	db.Rollout(halfThenPause)
	rollout := agent.Rollout(halfThenPause)
	for _, c := range []struct{ workload, strategy, refusal string }{
		{"statefulset/db", `{"type": "Bogus", "rollingUpdate": null}`, "Bogus"},
		{"statefulset/db", `{"rollingUpdate": {"partition": -1}}`, "greater than or equal to 0"},
		{"daemonset/agent", `{"type": "Rollingupdate"}`, "Unsupported value"},
	} {
		output, err := h.TryKubectl("patch", c.workload, "--type=merge", "--patch", `{"spec": {"updateStrategy": `+c.strategy+`}}`)
		assert.Error(t, err)
		assert.Contains(t, output, c.refusal)
	}

	agent.Patch("spec: {updateStrategy: {rollingUpdate: {maxUnavailable: 0, maxSurge: 0}}}")
	rollout.Delete()
	rollout.WaitEvent("HoldLeftOn", "its own strategy is refused", "maxUnavailable")
}

func TestRemovingTheLabelLetsGo(t *testing.T) {
	h := harness.New(t)
	controller := h.OwnController(cluster.ControllerOptions{})
	db := newApp(h, partitionZero, clientSide)
	db.Rollout(halfThenPause)
	controller.Kill()

	h.Kubectl("label", "statefulset", "db", api.ManagedLabel+"-")
	db.sync("v1")
	assert.Zero(t, *db.StatefulSet().Spec.UpdateStrategy.RollingUpdate.Partition)
}

func TestWarningsFollowThePolicy(t *testing.T) {
	h := harness.New(t)
	h.Kubectl("label", "namespace", h.Namespace, uncoveredLabel+"=true")
	db := newApp(h, rollingAgent, serverSide)
	rollout := db.Rollout(halfThenPause, "resourcePlugin: {config: {gateAbortedPods: true}}")
	rollout.Wait(warns("HoldContested", true))
	rollout.Wait(warns("HoldPolicyMissing", true))

	h.Kubectl("label", "namespace", h.Namespace, uncoveredLabel+"-")
	rollout.Wait(warns("HoldContested", false))
	rollout.Wait(warns("HoldPolicyMissing", false))
	// The controller took the field before the policy came, and has now given it up.
	db.sync("v2")
	db.WaitCount(map[string]int{"v1": 1, "v2": 1})
}

func TestNarrowedServiceStaysNarrowed(t *testing.T) {
	t.Parallel()
	const service = "{apiVersion: v1, kind: Service, metadata: {name: stable}, spec: {selector: {app: db}, ports: [{port: 80}]}}"
	for way, command := range ways {
		t.Run(way, func(t *testing.T) {
			h := harness.New(t)
			controller := h.OwnController(cluster.ControllerOptions{})
			if way == "replaced" {
				send(h, []string{"create"}, service)
			}
			send(h, command, service)
			db := h.StatefulSet("db", 2)
			rollout := db.Rollout("canary: {stableService: stable, steps: [{setWeight: 50}, {pause: {}}]}")
			db.SetImage("v2")
			rollout.WaitPausedAt(1)
			selector := func() string { return h.Kubectl("get", "service", "stable", "--output=jsonpath={.spec.selector}") }
			narrowed := selector()
			require.Contains(t, narrowed, "controller-revision-hash")

			controller.Kill()
			send(h, command, service)
			assert.Equal(t, narrowed, selector())

			require.NoError(t, controller.Restart())
			rollout.Delete()
			assert.Equal(t, `{"app":"db"}`, selector())
		})
	}
}
