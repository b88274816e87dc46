package daemonset

import (
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/harness"
)

func TestAChangeStopsABatchOfEvictions(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		change func(*harness.Workload, *harness.Rollout)
		want   map[string]int
	}{
		"an abort":         {func(_ *harness.Workload, rollout *harness.Rollout) { rollout.Abort() }, map[string]int{"v1": 6}},
		"a pause":          {func(_ *harness.Workload, rollout *harness.Rollout) { rollout.Pause() }, map[string]int{"v1": 4, "v2": 2}},
		"another template": {func(agent *harness.Workload, _ *harness.Rollout) { agent.SetImage("v3") }, map[string]int{"v1": 5, "v3": 1}},
	} {
		t.Run(name, func(t *testing.T) {
			h := harness.New(t)
			agent := h.DaemonSet("agent", 6)
			rollout := agent.Rollout("canary: {maxUnavailable: 6, steps: [{setWeight: 20}, {pause: {}}]}")
			agent.SetImage("v2")
			rollout.WaitPausedAt(1)

			// The other five pods are one batch. The eviction of its first is held up while the user acts.
			var isEvicting, hasChanged atomic.Bool
			h.BeforeEviction(func() {
				isEvicting.Store(true)
				for !hasChanged.Load() && t.Context().Err() == nil {
					time.Sleep(10 * time.Millisecond)
				}
			})
			rollout.Promote()
			h.Eventually(func() error { return harness.Equal("a pod is being evicted", isEvicting.Load(), true) })
			c.change(agent, rollout)
			agent.StaysVersions("v2 v1 v1 v1 v1 v1", quiet)
			hasChanged.Store(true)

			agent.WaitCount(c.want)
			agent.StaysVersions(agent.Versions(), quiet)
			assert.Len(t, agent.Restarts(), 2, "nodes that have lost a pod")
		})
	}
}
