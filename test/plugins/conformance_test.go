package plugins_test

import (
	"context"
	"fmt"
	"testing"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	"github.com/stretchr/testify/require"

	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin/builtin"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin/conformance"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin/loader"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/guarantee"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/harness"
)

// conform checks a plugin on a workload. Its Rollout is in the cluster, to own things, but no controller's.
func conform(h *harness.H, w *harness.Workload, newPlugin func() resourceplugin.ResourcePlugin) {
	h.T.Helper()
	h.Exempt(guarantee.Held, "the check moves pods without writing the Rollout's status")
	h.Exempt(guarantee.Counted, "likewise")
	h.Apply(fmt.Sprintf(`
apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata: {name: %[1]s, labels: {%[3]s: nobody}}
spec:
  resourcePlugin: {name: test/subject, workloadRef: {apiVersion: apps/v1, kind: %[2]s, name: %[1]s}}
  strategy: {canary: {}}
`, w.Name, w.Kind, v1alpha1.LabelKeyControllerInstanceID))

	require.NoError(h.T, conformance.Check(h.Ctx, conformance.Subject{
		New:     newPlugin,
		Rollout: h.Rollout(w.Name).Get().Rollout,
		Context: resourceplugin.ResourceContext{Workload: resourceplugin.WorkloadRef{APIVersion: "apps/v1", Kind: w.Kind, Name: w.Name}},
		Edit: func(_ context.Context, _ *v1alpha1.Rollout, version string) error {
			w.SetImage(version)
			return nil
		},
		Count: func(_ context.Context, version string) (count int, _ error) {
			for _, pod := range w.Pods() {
				if pod.DeletionTimestamp == nil && pod.Spec.Containers[0].Image == "app:"+version {
					count++
				}
			}
			return count, nil
		},
	}))
}

func TestStatefulSetConforms(t *testing.T) {
	h := harness.New(t)
	conform(h, h.StatefulSet("db", 3), func() resourceplugin.ResourcePlugin { return builtin.Plugins(h.Cluster.Kube)["statefulset"] })
}

func TestDaemonSetConforms(t *testing.T) {
	h := harness.New(t)
	conform(h, h.DaemonSet("agent", 3), func() resourceplugin.ResourcePlugin { return builtin.Plugins(h.Cluster.Kube)["daemonset"] })
}

func TestStatefulSetConformsOverRPC(t *testing.T) {
	h := harness.New(t)
	stopProcess := func() {}
	defer func() { stopProcess() }()
	conform(h, h.StatefulSet("db", 3, harness.Parallel), func() resourceplugin.ResourcePlugin {
		stopProcess()
		registry := loader.Load(h.Ctx, loader.Options{Kube: h.Cluster.Kube, RESTConfig: h.Cluster.Config})
		stopProcess = registry.Close
		plugin, err := registry.Get("test/statefulset")
		require.NoError(t, err)
		return plugin
	})
}
