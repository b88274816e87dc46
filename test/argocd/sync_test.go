//go:build linux

package argocd

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/cluster"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/harness"
)

var oneCanary = map[string]int{"v1": 2, "v2": 1}

// rolloutFor is a Rollout with one canary pod of three. The labels and the canary's other fields are YAML.
func rolloutFor(kind, labels, fields string) string {
	return fmt.Sprintf(`
apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata: {name: app, labels: {team: db, %s}}
spec:
  resourcePlugin: {name: %s, workloadRef: {apiVersion: apps/v1, kind: %s, name: app}}
  strategy: {canary: {%s steps: [{setWeight: 34}, {pause: {}}]}}`, labels, strings.ToLower(kind), kind, fields)
}

func eachApplyMode(t *testing.T, charts []string, test func(*testing.T, *application)) {
	t.Parallel()
	for _, chart := range charts {
		for mode, serverSide := range map[string]bool{"client-side": false, "server-side": true} {
			t.Run(chart+" "+mode, func(t *testing.T) { test(t, newApplication(harness.New(t), chart, serverSide)) })
		}
	}
}

func TestAdoptUpdateAbortAndRevert(t *testing.T) {
	eachApplyMode(t, []string{"ondelete", "partition", "agent"}, func(t *testing.T, a *application) {
		a.manage(a.adopt())
		a.release("v2")
		a.workload.WaitCount(oneCanary)
		a.staysAtRest("Suspended")
		assert.Equal(t, oneCanary, a.workload.Count())

		a.rollout.Abort()
		a.workload.WaitVersions("v1 v1 v1")
		a.wait("Degraded")
		a.release("v1")
		a.wait("Healthy")
		assert.Equal(t, []int{2}, slices.Collect(maps.Values(a.workload.Restarts())), "the canary goes forward and back, and no other pod restarts")
		assert.NotContains(t, fmt.Sprint(a.rollout.Get().Status.Conditions), "HoldContested")

		a.release("v3")
		a.wait("Suspended")
		a.rollout.PromoteFull()
		a.workload.WaitVersions("v3 v3 v3")
		a.wait("Healthy")
	})
}

func TestNextWaveWaitsForTheUpdate(t *testing.T) {
	t.Parallel()
	for _, chart := range []string{"partition", "agent"} {
		t.Run(chart, func(t *testing.T) {
			h := harness.New(t)
			controller := h.OwnController(cluster.ControllerOptions{})
			a := newApplication(h, chart, false)
			release := func(version string) {
				a.write("own/next.yaml", `
apiVersion: v1
kind: ConfigMap
metadata: {name: next, annotations: {argocd.argoproj.io/sync-wave: "1"}}
data: {version: `+version+`}`)
				a.release(version)
			}
			nextWave := func() string { return h.Kubectl("get", "configmap", "next", "--output=jsonpath={.data.version}") }
			a.manage(rolloutFor(a.workload.Kind, v1alpha1.LabelKeyControllerInstanceID+": "+h.Namespace, ""))
			release("v1")
			a.wait("Healthy")

			controller.Kill()
			release("v2")
			h.Eventually(func() error { return a.shows("Progressing", "OutOfSync") })
			h.Stays(5*time.Second, func() error {
				return errors.Join(a.shows("Progressing", "OutOfSync"), harness.Equal("the next wave", nextWave(), "v1"), harness.Equal("pods", a.workload.Versions(), "v1 v1 v1"))
			})
			require.NoError(t, controller.Restart())
			h.Eventually(func() error { return a.shows("Suspended", "OutOfSync") })
			assert.Equal(t, "v1", nextWave())
			a.rollout.Promote()
			a.wait("Healthy")
			assert.Equal(t, "v2 v2 v2 v2", a.workload.Versions()+" "+nextWave())

			// An abort fails the sync, and the commit that reverts must not wait behind its retries.
			release("v3")
			a.workload.WaitCount(map[string]int{"v2": 2, "v3": 1})
			a.rollout.Abort()
			h.Eventually(func() error {
				return harness.Equal("the sync is retried", a.status().OperationState.RetryCount > 0, true)
			})
			assert.Equal(t, "v2", nextWave())
			release("v2")
			a.wait("Healthy")
			assert.Equal(t, "v2 v2 v2 v2", a.workload.Versions()+" "+nextWave())
		})
	}
}

func TestPruningTheRolloutMidUpdateShows(t *testing.T) {
	eachApplyMode(t, []string{"partition", "agent"}, func(t *testing.T, a *application) {
		manifest := rolloutFor(a.workload.Kind, "", "")
		a.manage(manifest)
		a.release("v2")
		a.wait("Suspended")

		a.git("rm", "own/rollout.yaml")
		a.push()
		a.staysAtRest("Degraded")
		assert.Contains(t, fmt.Sprint(a.status().Resources), "its Rollout has gone")
		assert.Equal(t, oneCanary, a.workload.Count())

		a.write("own/rollout.yaml", manifest)
		a.push()
		a.wait("Suspended")
		assert.Len(t, a.workload.Restarts(), 1)
	})
}

func TestServicesStayNarrowed(t *testing.T) {
	eachApplyMode(t, []string{"partition"}, func(t *testing.T, a *application) {
		a.manage(rolloutFor("StatefulSet", "", "stableService: stable, canaryService: canary,"))
		a.release("v2")
		a.staysAtRest("Suspended")
		assert.Equal(t, []string{"app-0", "app-1"}, a.Endpoints("stable"))
		assert.Equal(t, []string{"app-2"}, a.Endpoints("canary"))
	})
}

// The patch changes how every StatefulSet is compared and judged.
func TestAWorkloadWithNoRolloutIsTreatedAsBefore(t *testing.T) {
	eachApplyMode(t, []string{"partition"}, func(_ *testing.T, a *application) {
		for _, stage := range []struct{ values, health, pods string }{
			{"{tag: v2, partition: 2}", "Healthy", "v1 v1 v2"},
			{"{tag: v2, partition: 1}", "Healthy", "v1 v2 v2"},
			{"{tag: v2, partition: 0}", "Healthy", "v2 v2 v2"},
			{"{tag: neverready}", "Progressing", "v2 v2 neverready!"},
		} {
			a.write("values.yaml", stage.values)
			a.push()
			a.workload.WaitVersions(stage.pods)
			a.wait(stage.health)
		}
	})
}

func TestRolloutPluginHasHealthAndActions(t *testing.T) {
	a := newApplication(harness.New(t), "ondelete", true)
	waitPlugin := func(want string) {
		t.Helper()
		a.Eventually(func() error {
			return harness.Contains("resources", fmt.Sprint(a.status().Resources), "{RolloutPlugin Synced {"+want)
		})
	}
	a.manage(`
apiVersion: argoproj.io/v1alpha1
kind: RolloutPlugin
metadata: {name: app}
spec:
  workloadRef: {apiVersion: apps/v1, kind: StatefulSet, name: app}
  plugin: {name: statefulset}
  strategy: {canary: {steps: [{setWeight: 34}, {pause: {}}, {setWeight: 67}, {pause: {}}]}}`)
	a.release("v2")
	waitPlugin("Suspended")

	a.runAction("abort")
	a.workload.WaitVersions("v1 v1 v1")
	waitPlugin("Degraded")
	a.runAction("retry")
	a.rollout.WaitPausedAt(1)
	a.runAction("pause")
	a.Eventually(func() error { return harness.Equal("spec.paused", a.rollout.Get().Spec.Paused, true) })
	a.runAction("resume")
	a.rollout.WaitPausedAt(3)
	a.workload.StaysVersions("v1 v2 v2", 2*time.Second)
	a.runAction("promote-full")
	waitPlugin("Healthy")
	assert.Equal(t, "v2 v2 v2", a.workload.Versions())

	before := a.workload.Restarts()["app-1"]
	a.runAction("restart")
	a.Eventually(func() error { return harness.Equal("restarts", a.workload.Restarts()["app-1"], before+1) })
}
