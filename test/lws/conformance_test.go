package lws_test

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/argoproj/argo-rollouts/utils/defaults"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin/conformance"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin/loader"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/cluster"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/harness"
)

// hostPluginHere lets this process load the plugin as the controller does. With the link in place, no load copies the program.
func hostPluginHere(c *cluster.Cluster) error {
	link := filepath.Join(c.Dir, defaults.DefaultRolloutPluginFolder, pluginName)
	return errors.Join(os.MkdirAll(filepath.Dir(link), 0o700), os.Symlink(programs.plugin, link), os.Setenv("POD_NAMESPACE", cluster.Namespace), os.Chdir(c.Dir))
}

func TestConformance(t *testing.T) {
	c := harness.Serial(t).Cluster
	conformance.Run(t, func(t *testing.T) conformance.Subject {
		stopProcess := func() {}
		t.Cleanup(func() { stopProcess() })
		return conformance.Workload{
			Cluster: c.Config, Manifest: manifest(name, 3, groupSize, "v1"), Pods: 3 * groupSize,
			UnitOf: func(pod *corev1.Pod) string { return pod.Labels[groupLabel] },
			New: func() resourceplugin.ResourcePlugin {
				stopProcess()
				registry := loader.Load(t.Context(), loader.Options{Kube: c.Kube, RESTConfig: c.Config})
				stopProcess = registry.Close
				plugin, err := registry.Get(pluginName)
				require.NoError(t, err)
				return plugin
			},
		}.Subject(t)
	})
}
