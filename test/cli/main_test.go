// Package cli_test runs our kubectl plugin, and the RolloutPlugin kind, against a real control plane.
package cli_test

import (
	"context"
	"errors"
	"testing"

	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/cluster"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/harness"
)

func TestMain(m *testing.M) {
	harness.Main(m, harness.Options{Setup: func(ctx context.Context, _ *cluster.Cluster) error {
		_, ours := cluster.Build(ctx, cluster.OurCLI)
		_, released := cluster.Build(ctx, cluster.ReleasedCLI)
		return errors.Join(ours, released)
	}})
}

const halfThenPause = `canary: {steps: [{setWeight: 50}, {pause: {}}]}`
