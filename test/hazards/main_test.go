// Package hazards puts the guarantees through what ordinary use does to them: crash loops, mistakes in a Rollout,
// re-created objects, budgets, quotas and webhooks. `make test-hazards` runs it.
package hazards

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/cluster"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/harness"
)

func TestMain(m *testing.M) {
	harness.Main(m, harness.Options{Cluster: cluster.Options{FeatureGates: os.Getenv("FEATURE_GATES")}})
}

const (
	// quiet is how long a test watches for something that must not happen.
	quiet  = 1500 * time.Millisecond
	oneWay = "resourcePlugin: {config: {onAbort: hold}}"
)

// pausingAt is a canary that pauses after each weight, so its pauses are steps 1, 3 and so on.
func pausingAt(weights ...int) string {
	steps := make([]string, len(weights))
	for i, weight := range weights {
		steps[i] = fmt.Sprintf("{setWeight: %d}, {pause: {}}", weight)
	}
	return "canary: {steps: [" + strings.Join(steps, ", ") + "]}"
}

// pausedCanary adopts a workload and takes it to app:v2 as far as the pause after one weight.
func pausedCanary(workload *harness.Workload, weight int, spec ...string) *harness.Rollout {
	rollout := workload.Rollout(pausingAt(weight), spec...)
	workload.SetImage("v2")
	rollout.WaitPausedAt(1)
	return rollout
}
