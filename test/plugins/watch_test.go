package plugins_test

import (
	"io"
	"net/http"
	"regexp"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/harness"
)

// idle is longer than the controller's polling interval.
const idle = 6 * time.Second

var watchedRuns = regexp.MustCompile(`rollout_resource_plugin_call_duration_seconds_count\{method="Run",plugin="test/watched"\} [1-9]\d*`)

func runsOfWatched(h *harness.H) string {
	h.T.Helper()
	request, err := http.NewRequestWithContext(h.Ctx, http.MethodGet, h.Controller.MetricsURL, nil)
	require.NoError(h.T, err)
	response, err := http.DefaultClient.Do(request)
	require.NoError(h.T, err)
	defer response.Body.Close()
	metrics, err := io.ReadAll(response.Body)
	require.NoError(h.T, err)
	runs := watchedRuns.Find(metrics)
	require.NotEmpty(h.T, runs, "the plugin's calls are not in the metrics")
	return string(runs)
}

func TestAThirdPartyKindIsWatchedAndNotPolled(t *testing.T) {
	h := harness.New(t)
	s := applySettings(h, "example/settings", "test/watched")
	s.WaitPhase(harness.Healthy)

	var runs string
	var since time.Time
	h.Eventually(func() error {
		if now := runsOfWatched(h); now != runs {
			runs, since = now, time.Now()
		}
		return harness.Equal("the plugin is left alone at rest", time.Since(since) > idle, true)
	})
	s.edit("v2")
	s.WaitPausedAt(1)
	assert.Equal(t, "v2 v1 v1 v1", s.units())
}

func TestAKindThatMayNotBeWatchedIsPolled(t *testing.T) {
	h := harness.New(t)
	db := h.StatefulSet("db", 2, harness.Parallel)
	ro := db.Rollout(`canary: {steps: [{setWeight: 50}, {pause: {}}]}`, through("unwatchable"))
	ro.WaitEvent("", "limitranges", "forbidden")

	db.SetImage("v2")
	ro.WaitPausedAt(1)
	assert.Equal(t, "v1 v2", db.Versions())
}
