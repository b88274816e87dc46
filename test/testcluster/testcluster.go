// Package testcluster starts a Kubernetes cluster for the tests of a resource plugin, in this module or another.
//
// The control plane is real, listens on loopback, and has the product's CRDs and roles but not its controller. The
// kubelets are simulated: a pod of any image becomes ready, and no container runs. The control plane's programs are
// fetched or built on first use, and kept in the user's cache.
package testcluster

import (
	"cmp"
	"context"
	"os/exec"
	"path/filepath"
	"testing"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/manifests"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/cluster"
)

const (
	defaultNodes = 3
	logLines     = 40
)

// Options shape a cluster. The zero value suits a kind that Kubernetes has built in.
type Options struct {
	// Manifests are files or folders of YAML to apply, such as the CRD of the plugin's kind.
	Manifests []string
	// Nodes is how many nodes there are, three by default.
	Nodes int
}

// Cluster is a running cluster.
type Cluster struct {
	// Config is an administrator's, without a rate limit. Kubeconfig is the path of a file that has the same.
	Config     *rest.Config
	Kubeconfig string

	running *cluster.Cluster
}

// Start runs a cluster until the test and its subtests have ended. It points KUBECONFIG at the cluster, which is how
// a plugin's Init finds it. So the test itself cannot be parallel, though its subtests can.
func Start(t testing.TB, options Options) *Cluster {
	t.Helper()
	running, err := cluster.Start(t.Context(), cluster.Options{Nodes: cmp.Or(options.Nodes, defaultNodes), Manifests: options.Manifests})
	if err != nil {
		t.Fatalf("starting the test cluster: %v", err)
	}
	t.Cleanup(running.Stop)
	t.Setenv(clientcmd.RecommendedConfigPathEnvVar, running.Kubeconfig)
	t.Logf("Kubernetes %s, for %s, with %s=%s", running.Version, cluster.Version(), clientcmd.RecommendedConfigPathEnvVar, running.Kubeconfig)
	return &Cluster{Config: rest.CopyConfig(running.Config), Kubeconfig: running.Kubeconfig, running: running}
}

// Apply applies YAML documents server-side, in the namespace unless they name one. Unknown fields are an error.
func (c *Cluster) Apply(ctx context.Context, namespace, yaml string) error {
	objects, err := manifests.Parse([]byte(yaml))
	if err != nil {
		return err
	}
	return c.running.Apply(ctx, namespace, objects)
}

// Exec runs a program, such as the controller of the plugin's kind, until the test ends. The program finds the cluster
// through KUBECONFIG. The test fails if it ends sooner, and a test that has failed shows the end of its output.
func (c *Cluster) Exec(t testing.TB, program string, args ...string) {
	t.Helper()
	logFile := filepath.Join(t.TempDir(), "output")
	process, err := cluster.StartProcess(exec.Command(program, args...), logFile)
	if err != nil {
		t.Fatalf("starting %s: %v", program, err)
	}
	t.Cleanup(func() {
		defer process.Kill()
		if err := process.Err(); err != nil {
			t.Error(err)
		} else if t.Failed() {
			t.Logf("The output of %s ends:\n%s", program, cluster.Tail(logFile, logLines))
		}
	})
}
