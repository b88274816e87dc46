// Package holdpolicy tests manifests that declare an update strategy, and what else the hold policy changes.
package holdpolicy

import (
	"context"
	"errors"
	"slices"
	"testing"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/cluster"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/harness"
)

// uncoveredLabel is on a namespace that the policy is not to cover.
const uncoveredLabel = "without-hold-policy"

func TestMain(m *testing.M) {
	harness.Main(m, harness.Options{Cluster: cluster.WithMutatingPolicies(cluster.Options{}), Setup: installPolicies})
}

// installPolicies includes the guard, as the chart does, so that each test also shows that the two get along.
func installPolicies(ctx context.Context, c *cluster.Cluster) error {
	policies := slices.Concat(c.Manifests.Guard, c.HoldPolicy())
	for i, object := range policies {
		if spec := object.Object["spec"].(map[string]any); spec["policyName"] != nil {
			policies[i] = object.DeepCopy()
			covered := map[string]any{"matchExpressions": []any{map[string]any{"key": uncoveredLabel, "operator": "DoesNotExist"}}}
			policies[i].Object["spec"].(map[string]any)["matchResources"] = map[string]any{"namespaceSelector": covered}
		}
	}
	if err := c.Apply(ctx, "", policies); err != nil {
		return err
	}
	return c.AwaitHoldPolicy(ctx)
}

const halfThenPause = "canary: {steps: [{setWeight: 50}, {pause: {}}]}"

// shape is a kind of workload and the strategy that its manifest declares.
type shape struct{ kind, strategy string }

var (
	partitionZero = shape{"StatefulSet", "{type: RollingUpdate, rollingUpdate: {partition: 0}}"}
	onDelete      = shape{"StatefulSet", "{type: OnDelete}"}
	rollingAgent  = shape{"DaemonSet", "{type: RollingUpdate}"}

	clientSide = []string{"apply"}
	serverSide = []string{"apply", "--server-side", "--field-manager=gitops"}
)

// app is a workload of two pods that is kept in a manifest.
type app struct {
	*harness.Workload
	shape
	h       *harness.H
	command []string
}

func newApp(h *harness.H, s shape, command []string) *app {
	h.T.Helper()
	a := &app{h.Workload(s.kind, "db"), s, h, command}
	h.AddNodes(2)
	if command[0] == "replace" {
		a.command = []string{"create"}
	}
	a.sync("v1")
	a.command = command
	a.WaitVersions("v1 v1")
	return a
}

func (a *app) sync(version string) {
	a.h.T.Helper()
	send(a.h, a.command, a.Manifest(version, a.strategy))
}

func send(h *harness.H, command []string, manifest string) {
	h.T.Helper()
	h.Kubectl(append(slices.Clone(command), "--filename", harness.FileOf(h.T, manifest))...)
}

// warns checks whether a Rollout has a lasting warning.
func warns(reason string, want bool) func(*api.Rollout) error {
	return func(rollout *api.Rollout) error {
		for _, condition := range rollout.Status.Conditions {
			if string(condition.Type) == reason {
				return errors.Join(harness.Equal(reason, true, want), harness.Contains(reason, condition.Message, "apply dist/hold-policy.yaml"))
			}
		}
		return harness.Equal(reason, false, want)
	}
}
