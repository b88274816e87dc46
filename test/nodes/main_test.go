//go:build linux

// Package nodes tests the product on real kubelets, with real programs under constant load. `make test-nodes` runs it.
package nodes

import (
	"context"
	"fmt"
	"testing"

	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/cluster"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/harness"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/nodes"
)

var (
	sandbox  nodes.Sandbox
	machines []*nodes.Node
	registry *nodes.Registry
)

// controllerOptions undo the harness's short wait for traffic, since a real router needs the product's default.
var controllerOptions = cluster.ControllerOptions{Args: []string{
	"--traffic-settle-delay=10s", "--traefik-api-group=traefik.io", "--traefik-api-version=traefik.io/v1alpha1",
}}

func TestMain(m *testing.M) {
	harness.ExitUnlessTestsRun(m)
	sandbox = nodes.Enter()
	harness.Main(m, harness.Options{
		Cluster:    cluster.Options{RealNodesAddress: nodes.BridgeAddress},
		Controller: controllerOptions,
		Setup: func(ctx context.Context, c *cluster.Cluster) (err error) {
			fmt.Printf("Starting %d real nodes on cgroups %s, with a Kubernetes %s control plane.\n", nodes.Count, sandbox.CgroupVersion(), c.Version)
			if machines, err = sandbox.StartNodes(ctx, c); err != nil {
				return err
			}
			if registry, err = nodes.StartRegistry(); err != nil {
				return err
			}
			return installTraefikKinds(ctx, c)
		},
		Finish: func() {
			printTable()
			printComparisons()
			printPrePullFigures()
		},
	})
}
