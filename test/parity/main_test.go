// Package parity runs each strategy twice in one controller, as an ordinary Rollout and as a plugin Rollout, does the
// same to both, and requires them to look the same but for what docs/differences.md lists.
package parity

import (
	"context"
	"fmt"
	"testing"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/manifests"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/cluster"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/harness"
)

func TestMain(m *testing.M) { harness.Main(m, harness.Options{Setup: registerStepPlugins}) }

// registerStepPlugins loads the plugin of upstream's own tests, which ends in the phase that its config names.
func registerStepPlugins(ctx context.Context, c *cluster.Cluster) error {
	program, err := cluster.Build(ctx, manifests.UpstreamModule+"/test/cmd/step-plugin-e2e")
	if err != nil {
		return err
	}
	config, err := manifests.Parse(fmt.Appendf(nil, `
apiVersion: v1
kind: ConfigMap
metadata: {name: %s}
data:
  stepPlugins: |
    - {name: test/step, location: %[2]q}
    - {name: test/disabled, location: %[2]q, disabled: true}
`, cluster.ConfigMap, "file://"+program))
	if err != nil {
		return err
	}
	return c.Apply(ctx, cluster.Namespace, config)
}
