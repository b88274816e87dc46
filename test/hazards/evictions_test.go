package hazards

import (
	"net/http"
	"testing"

	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/harness"
)

func applyBudgetOverAll(h *harness.H, name, limit string) {
	h.Apply("{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: " + name + "}, spec: {selector: {}, " + limit + "}}")
}

func TestLastingObstacleToEvictionIsNamedWithTheWayPast(t *testing.T) {
	for name, c := range map[string]struct {
		daemon   bool
		obstruct func(*harness.H)
		named    string
	}{
		"no room ever":     {false, func(h *harness.H) { applyBudgetOverAll(h, "strict", "maxUnavailable: 0") }, "PodDisruptionBudget strict"},
		"over daemon pods": {true, func(h *harness.H) { applyBudgetOverAll(h, "scaled", "maxUnavailable: 1") }, "PodDisruptionBudget scaled"},
		"two budgets": {false, func(h *harness.H) {
			applyBudgetOverAll(h, "first", "minAvailable: 1")
			applyBudgetOverAll(h, "second", "minAvailable: 1")
		}, "first and second"},
		"webhook":            {false, func(h *harness.H) { h.DenyEvictions(http.StatusForbidden) }, harness.EvictionWebhook},
		"webhook on daemons": {true, func(h *harness.H) { h.DenyEvictions(http.StatusTooManyRequests) }, harness.EvictionWebhook},
	} {
		t.Run(name, func(t *testing.T) {
			h := harness.New(t)
			var workload *harness.Workload
			if c.daemon {
				workload = h.DaemonSet("app", 2, daemonTakesASecondToStop)
			} else {
				workload = h.StatefulSet("app", 2, harness.Parallel)
			}
			rollout := harness.PausedCanary(workload, 50)
			c.obstruct(h)
			h.Eventually(func() error {
				// The controller must have seen every budget before the abort.
				return harness.Equal("unobserved budgets", h.Kubectl("get", "pdb", `--output=go-template={{range .items}}{{if not .status.conditions}}x{{end}}{{end}}`), "")
			})

			rollout.Abort()
			rollout.WaitMessage(c.named, "config.disruptionBudgets: ignore")
			workload.WaitCount(map[string]int{"v1": 1, "v2": 1})

			rollout.Patch("spec: {resourcePlugin: {config: {disruptionBudgets: ignore}}}")
			workload.WaitVersions("v1 v1")
			rollout.Retry()
			rollout.WaitPausedAt(1)
			rollout.Promote()
			workload.WaitVersions("v2 v2")
		})
	}
}
