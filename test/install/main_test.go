// Package install tests the packages, life under GitOps, and the ways in and out.
//
// Tests that swap the CRD or run the released controller are serial, and so are over before any parallel test starts
// the shared controller.
package install

import (
	"context"
	"errors"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/manifests"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/cluster"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/harness"
)

const (
	guardName = "argo-rollouts-resource-plugin-guard"
	// halfThenPause stops a workload of two pods with one on each revision.
	halfThenPause = "canary: {steps: [{setWeight: 50}, {pause: {}}]}"
)

func TestMain(m *testing.M) {
	harness.Main(m, harness.Options{NoController: true, Setup: installGuard})
}

// installGuard covers every namespace that is not labelled "unguarded", so that each test also shows that the guard
// lets the controller's writes through.
func installGuard(ctx context.Context, c *cluster.Cluster) error {
	if err := c.Apply(ctx, "", slices.Clone(c.Manifests.Guard)); err != nil {
		return err
	}
	const scope = `{"spec":{"matchResources":{"namespaceSelector":{"matchExpressions":[{"key":"unguarded","operator":"DoesNotExist"}]}}}}`
	bindings := c.Kube.AdmissionregistrationV1().ValidatingAdmissionPolicyBindings()
	if _, err := bindings.Patch(ctx, guardName, types.MergePatchType, []byte(scope), metav1.PatchOptions{}); err != nil {
		return err
	}
	return awaitGuard(ctx, c)
}

// awaitGuard waits for the API server to load the policy.
func awaitGuard(ctx context.Context, c *cluster.Cluster) error {
	probe, err := manifests.Parse([]byte(`
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: probe, labels: {` + api.ManagedLabel + `: "true"}}
spec: {replicas: 0, selector: {matchLabels: {app: probe}}, template: {metadata: {labels: {app: probe}}, spec: {containers: [{name: app, image: app}]}}}`))
	if err := errors.Join(err, c.Apply(ctx, "default", probe)); err != nil {
		return err
	}
	return wait.PollUntilContextTimeout(ctx, 100*time.Millisecond, harness.Timeout, true, func(ctx context.Context) (bool, error) {
		_, err := c.Kube.AppsV1().StatefulSets("default").Patch(ctx, "probe", types.MergePatchType,
			[]byte(`{"spec":{"template":{"spec":{"hostname":"changed"}}}}`), metav1.PatchOptions{DryRun: []string{metav1.DryRunAll}})
		if apierrors.IsForbidden(err) {
			return true, nil
		}
		return false, err
	})
}

var shared struct {
	sync.Mutex
	controller *cluster.Controller
}

// served returns a parallel test's share of the cluster, with our controller running.
func served(t *testing.T) *harness.H {
	t.Helper()
	h := harness.New(t)
	shared.Lock()
	defer shared.Unlock()
	if shared.controller == nil {
		controller, err := h.Cluster.StartController(h.Ctx, cluster.ControllerOptions{})
		require.NoError(t, err)
		shared.controller = controller
	}
	h.Controller = shared.controller
	return h
}

// alone returns a serial test's share of the cluster, in which no controller runs.
func alone(t *testing.T) *harness.H {
	t.Helper()
	// With -count, the last round has left one.
	if shared.controller != nil {
		shared.controller.Kill()
		shared.controller = nil
	}
	return harness.Serial(t)
}

// start runs a controller for the whole cluster until the test ends.
func start(h *harness.H, options cluster.ControllerOptions) *cluster.Controller {
	h.T.Helper()
	controller, err := h.Cluster.StartController(h.Ctx, options)
	require.NoError(h.T, err)
	h.T.Cleanup(controller.Kill)
	h.Controller = controller
	return controller
}

func yamlOf(t testing.TB, objects manifests.Objects) string {
	t.Helper()
	text, err := objects.YAML()
	require.NoError(t, err)
	return string(text)
}

func repository(t testing.TB) string {
	t.Helper()
	root, err := cluster.Root()
	require.NoError(t, err)
	return root
}

// recorded returns every state that the namespace's objects of one type have had.
func recorded[T metav1.Object](h *harness.H) []T {
	var states []T
	for _, change := range h.History().Changes {
		if object, ok := change.Object.(T); ok {
			states = append(states, object)
		}
	}
	return states
}
