// Package e2e tests the controller and its built-in plugins on a real control plane.
package e2e

import (
	"os"
	"testing"

	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/cluster"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/harness"
)

func TestMain(m *testing.M) {
	harness.Main(m, harness.Options{Cluster: cluster.Options{FeatureGates: os.Getenv("FEATURE_GATES")}})
}
