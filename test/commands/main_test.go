// Package commands_test holds plan's predictions against real updates, and runs the CLI with lists of workloads,
// config.restore and a third party's plugin. `make test-commands` runs it. test/cli has the rest of the CLI.
package commands_test

import (
	"context"
	"errors"
	"testing"

	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/cluster"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/harness"
)

func TestMain(m *testing.M) {
	harness.Main(m, harness.Options{Setup: func(ctx context.Context, c *cluster.Cluster) error {
		_, err := cluster.Build(ctx, cluster.OurCLI)
		return errors.Join(err, registerExamplePlugin(ctx, c))
	}})
}
