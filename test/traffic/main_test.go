// Package traffic tests what a plugin Rollout borrows from Argo Rollouts: Services, routers, analysis, experiments,
// step plugins, notifications and metrics.
package traffic

import (
	"context"
	"fmt"
	"log"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/manifests"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/cluster"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/harness"
)

const (
	// Upstream's AWS client must never look for credentials on the network.
	noAWSMetadata     = "AWS_EC2_METADATA_DISABLED=true"
	retryVerification = "ROLLOUT_VERIFY_RETRY_INTERVAL=1"
)

func TestMain(m *testing.M) {
	if serveAsPlugin() {
		return
	}
	root, err := cluster.Root()
	if err != nil {
		log.Fatal(err)
	}
	upstream, err := manifests.UpstreamDir(root)
	if err != nil {
		log.Fatal(err)
	}
	harness.Main(m, harness.Options{
		Cluster: cluster.Options{Manifests: []string{"testdata/crds.yaml", filepath.Join(upstream, "test", "e2e", "crds")}},
		Controller: cluster.ControllerOptions{
			Args: []string{"--traffic-split-api-version=v1alpha3"},
			Env:  []string{noAWSMetadata, retryVerification},
		},
		Setup: configure,
	})
}

// configure registers this test program as a router plugin and a step plugin, and sends notifications to it.
func configure(ctx context.Context, c *cluster.Cluster) error {
	// The CRD does not serve the newest version that the SMI router knows.
	const serveV1alpha3 = `[{"op": "test", "path": "/spec/versions/1/name", "value": "v1alpha3"}, {"op": "add", "path": "/spec/versions/1/served", "value": true}]`
	if output, err := c.Command(ctx, "kubectl", "patch", "crd/trafficsplits.split.smi-spec.io", "--type=json", "--patch", serveV1alpha3).CombinedOutput(); err != nil {
		return fmt.Errorf("%w: %s", err, output)
	}
	program, err := os.Executable()
	if err != nil {
		return err
	}
	// The controller copies a plugin, and a script is less to copy.
	script := filepath.Join(c.Dir, "plugin")
	if err := os.WriteFile(script, fmt.Appendf(nil, "#!/bin/sh\nexec %q \"$@\"\n", program), 0o755); err != nil {
		return err
	}
	config, err := manifests.Parse(fmt.Appendf(nil, `
apiVersion: v1
kind: ConfigMap
metadata: {name: %s}
data:
  trafficRouterPlugins: '[{name: test/router, location: %[2]q}, {name: argoproj-labs/gatewayAPI, location: %[2]q, args: [`+gatewayArgument+`]}]'
  stepPlugins: '[{name: test/step, location: %[2]q}]'
---
`+notificationConfig, cluster.ConfigMap, "file://"+script, httptest.NewServer(&webhook).URL))
	if err != nil {
		return err
	}
	return c.Apply(ctx, cluster.Namespace, config)
}

const (
	services      = `stableService: stable, canaryService: canary`
	halfThenPause = `steps: [{setWeight: 50}, {pause: {}}]`
)

// database makes the StatefulSet "db", and a Service for it under each name.
func database(h *harness.H, replicas int32, serviceNames ...string) *harness.Workload {
	h.T.Helper()
	for _, name := range serviceNames {
		h.Service(name, "db")
	}
	return h.StatefulSet("db", replicas, harness.Parallel)
}
