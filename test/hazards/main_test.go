// Package hazards puts the guarantees through what ordinary use does to them: crash loops, mistakes in a Rollout,
// re-created objects, budgets, quotas and webhooks. `make test-hazards` runs it.
package hazards

import (
	"os"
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

// withoutPreflight lets a pod be taken whose replacement is refused, as happens when the dry run cannot tell.
const withoutPreflight = "resourcePlugin: {config: {preflight: false}}"
