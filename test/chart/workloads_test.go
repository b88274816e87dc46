package chart

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/cluster"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/harness"
)

// Helm 4 applies server-side and does not force, so it would stop at any field that the controller owns.
func TestUnchangedChartsUpgradeAndRollBack(t *testing.T) {
	withEachHelm(t, func(t *testing.T, a admin) {
		a.install("")
		require.NoError(t, controlPlane.AwaitHoldPolicy(t.Context()))
		for _, c := range []struct{ chart, kind, services string }{
			{"ondelete", "StatefulSet", ""}, {"partition", "StatefulSet", "stableService: stable, canaryService: canary,"}, {"agent", "DaemonSet", ""},
		} {
			t.Run(c.chart, func(t *testing.T) {
				h := harness.New(t)
				h.OwnController(cluster.ControllerOptions{})
				helm := func(args ...string) { admin{t, a.helmVersion}.helm(append(args, "--namespace", h.Namespace)...) }
				app := h.Workload(c.kind, "app")
				helm("install", "app", "../charts/"+c.chart)
				app.WaitVersions("v1 v1 v1")
				rollout := app.Rollout("canary: {" + c.services + " steps: [{setWeight: 34}, {pause: {}}]}")

				helm("upgrade", "app", "../charts/"+c.chart, "--set", "tag=v2")
				app.WaitCount(map[string]int{"v1": 2, "v2": 1})
				rollout.WaitPausedAt(1)
				helm("rollback", "app")
				app.WaitVersions("v1 v1 v1")
				rollout.WaitPhase(harness.Healthy)
				assert.Len(t, app.Restarts(), 1, "only the canary may have been replaced")
			})
		}
	})
}
