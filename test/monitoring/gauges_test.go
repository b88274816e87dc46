package monitoring

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/prometheus/common/model"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/cluster"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/harness"
)

// series returns a gauge's values in the test's namespace, by those of the labels given.
func series(h *harness.H, gauge string, labels ...model.LabelName) map[string]float64 {
	values := map[string]float64{}
	for _, sample := range h.Metrics() {
		if string(sample.Metric[model.MetricNameLabel]) == "rollout_resource_plugin_"+gauge && string(sample.Metric["namespace"]) == h.Namespace {
			var key []string
			for _, label := range labels {
				key = append(key, string(sample.Metric[label]))
			}
			values[strings.Join(key, " ")] = float64(sample.Value)
		}
	}
	return values
}

func waitSeries(h *harness.H, want, gauge string, labels ...model.LabelName) {
	h.T.Helper()
	h.Eventually(func() error { return harness.Equal(gauge, fmt.Sprint(series(h, gauge, labels...)), "map["+want+"]") })
}

func waitGates(h *harness.H, want ...string) {
	h.T.Helper()
	h.Eventually(func() error {
		return harness.Equal("gates", fmt.Sprint(slices.Sorted(maps.Keys(series(h, "wait_seconds", "gate")))), fmt.Sprint(want))
	})
}

func TestGaugesFollowAnUpdate(t *testing.T) {
	h := harness.New(t)
	db := h.StatefulSet("db", 3)
	rollout := db.Rollout(halfThenPause)
	waitSeries(h, "stable ready:3 stable unready:0", "pods", "role", "state")
	waitGates(h)

	db.SetImage("v2-neverready")
	waitSeries(h, "new ready:0 new unready:1 stable ready:2 stable unready:0", "pods", "role", "state")
	waitGates(h, "Pods")
	db.SetImage("v3")
	status := rollout.WaitPausedAt(1).Status
	waitGates(h, "User")
	assert.EqualValues(t, 1, series(h, "pods", "revision", "state")[status.CurrentPodHash+" ready"])

	letGo := h.Linger("db-2")
	rollout.Abort()
	waitSeries(h, "db:1", "aborted", "name")
	waitGates(h, "Rollback")
	letGo()
	waitGates(h)

	rollout.Patch("spec: {resourcePlugin: {config: {onAbort: perhaps}}}")
	waitGates(h, "InvalidSpec")
	rollout.Delete()
	waitGates(h)
	waitSeries(h, "", "pods", "role")
}

func TestTheWaitOutlastsARestart(t *testing.T) {
	h := harness.New(t)
	controller := h.OwnController(cluster.ControllerOptions{})
	pausedUpdate(h.StatefulSet("db", 2))
	waited := func() float64 { return series(h, "wait_seconds", "gate")["User"] }
	h.Eventually(func() error { return harness.Equal("it has waited a while", waited() > 5, true) })

	require.NoError(t, controller.Restart())
	h.Eventually(func() error {
		response, err := http.Get(controller.MetricsURL)
		if err == nil {
			err = response.Body.Close()
		}
		return err
	})
	waitGates(h, "User")
	assert.Greater(t, waited(), 5.0)
}

func TestHeldWithoutRollout(t *testing.T) {
	h := harness.New(t)
	shared := h.Controller
	// This Rollout is another instance's, and so not in the shared controller's cache.
	own := h.OwnController(cluster.ControllerOptions{})
	db, agent, forced := h.StatefulSet("db", 2), h.DaemonSet("agent", 2), h.StatefulSet("forced", 1)
	h.StatefulSet("kept", 1).Rollout(halfThenPause)
	h.StatefulSet("released", 1).Rollout(halfThenPause).Delete()
	forcedRollout := forced.Rollout(halfThenPause)
	pausedUpdate(db).Delete()
	pausedUpdate(agent).Delete()
	own.Kill()
	forcedRollout.Patch("metadata: {finalizers: null}")
	forcedRollout.Delete()

	h.Controller = shared
	defer func() { h.Controller = own }()
	waitSeries(h, "DaemonSet agent:1 StatefulSet db:1 StatefulSet forced:1", "held_without_rollout", "kind", "name")
	db.SetImage("v1")
	db.Patch("spec: {updateStrategy: {rollingUpdate: {partition: 0}}}")
	waitSeries(h, "DaemonSet agent:1 StatefulSet forced:1", "held_without_rollout", "kind", "name")
}
