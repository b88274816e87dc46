// Package conformance_test proves the conformance rules on a cluster that it starts as a plugin's author would: right
// plugins pass them all, and each catches a plugin that is wrong in that respect.
package conformance_test

import (
	"flag"
	"fmt"
	"os"
	"testing"

	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin/builtin"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin/conformance"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/harness"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/testcluster"
)

func TestMain(m *testing.M) {
	// The rules mostly wait, so more of them run at once than there are cores.
	if err := flag.Set("test.parallel", "6"); err != nil {
		panic(err)
	}
	harness.ExitUnlessTestsRun(m)
	os.Exit(m.Run())
}

// workloadOf returns three pods of a kind that has a built-in plugin. spec and metadata are more fields, of the
// workload and of its template.
func workloadOf(config *rest.Config, kind, plugin, spec, metadata string) conformance.Workload {
	return conformance.Workload{
		Cluster: config,
		New: func() resourceplugin.ResourcePlugin {
			return builtin.Plugins(kubernetes.NewForConfigOrDie(config))[plugin]
		},
		Pods: 3,
		Manifest: fmt.Sprintf(`
apiVersion: apps/v1
kind: %s
metadata: {name: db}
spec:
  %s
  selector: {matchLabels: {app: db}}
  template:
    metadata: {labels: {app: db}, %s}
    spec: {containers: [{name: app, image: "app:v1"}]}
`, kind, spec, metadata),
	}
}

func statefulSet(config *rest.Config, metadata string) conformance.Workload {
	return workloadOf(config, "StatefulSet", "statefulset", "replicas: 3\n  podManagementPolicy: Parallel", metadata)
}

func TestRightPluginsPass(t *testing.T) {
	config := testcluster.Start(t, testcluster.Options{}).Config
	runWorkerController(t, config)
	for name, workload := range map[string]conformance.Workload{
		"StatefulSet": workloadOf(config, "StatefulSet", "statefulset", "replicas: 3", ""),
		"DaemonSet":   workloadOf(config, "DaemonSet", "daemonset", "", ""),
		"Pairs":       pairPlugin{}.workload(config),
	} {
		t.Run(name, func(t *testing.T) { conformance.Run(t, workload.Subject) })
	}
}
