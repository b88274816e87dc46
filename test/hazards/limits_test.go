package hazards

import (
	"strings"
	"testing"

	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/harness"
)

func TestARolloutBeyondALimitCanBeAbortedAndDeleted(t *testing.T) {
	t.Parallel()
	for name, patch := range map[string]string{
		"replicas": "spec: {replicas: 2000000000}",
		"config":   "spec: {resourcePlugin: {config: {serviceName: " + strings.Repeat("x", 200<<10) + "}}}",
		"steps":    "spec: {strategy: {canary: {steps: [" + strings.Repeat("{pause: {}},", 1001) + "]}}}",
	} {
		t.Run(name, func(t *testing.T) {
			h := harness.New(t)
			db := h.StatefulSet("db", 2)
			rollout := harness.PausedCanary(db, 50)
			rollout.Patch(patch)
			rollout.WaitInvalid(name, "the limit is")
			rollout.Abort()
			db.WaitVersions("v1 v1")
			rollout.Delete()
		})
	}
}
