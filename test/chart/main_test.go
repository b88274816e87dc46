// Package chart tests our Helm chart with each major version of Helm. A cluster has room for one release, so the tests
// run one at a time and each starts with nothing installed.
package chart

import (
	"context"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/cluster"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/harness"
)

const (
	release       = "argo-rollouts"
	image         = "registry.example.com/rollouts:v1"
	halfThenPause = "canary: {steps: [{setWeight: 50}, {pause: {}}]}"
)

var (
	controlPlane *cluster.Cluster
	ourChart     string
)

func TestMain(m *testing.M) {
	harness.Main(m, harness.Options{
		Cluster: cluster.WithMutatingPolicies(cluster.Options{NotInstalled: true, Nodes: 3}), NoController: true,
		Setup: func(_ context.Context, c *cluster.Cluster) (err error) {
			controlPlane = c
			ourChart, err = c.Chart()
			return err
		},
	})
}

// admin is someone with kubectl and one version of Helm, in the controller's namespace.
type admin struct {
	t           *testing.T
	helmVersion string
}

func withEachHelm(t *testing.T, test func(*testing.T, admin)) {
	for _, version := range cluster.HelmVersions {
		t.Run("Helm "+version[:1], func(t *testing.T) {
			a := admin{t, version}
			t.Cleanup(a.removeEverything)
			test(t, a)
		})
	}
}

func (a admin) removeEverything() {
	a.helm("uninstall", release, "--ignore-not-found")
	a.kubectl("delete", "crds,configmaps,secrets", "--all")
}

func (a admin) tryHelm(args ...string) (string, error) {
	return controlPlane.RunHelm(context.Background(), a.helmVersion, append([]string{"--namespace", cluster.Namespace}, args...)...)
}

func (a admin) helm(args ...string) string {
	a.t.Helper()
	output, err := a.tryHelm(args...)
	require.NoError(a.t, err)
	return output
}

func (a admin) kubectl(args ...string) string {
	a.t.Helper()
	output, err := controlPlane.Command(context.Background(), "kubectl", append([]string{"--namespace", cluster.Namespace}, args...)...).CombinedOutput()
	require.NoError(a.t, err, string(output))
	return string(output)
}

// install is the manual's command, which also upgrades and takes over.
func (a admin) install(values string) {
	a.t.Helper()
	args := []string{"upgrade", "--install", release, ourChart, "--create-namespace", "--take-ownership", "--set", "image=" + image, "--values", harness.FileOf(a.t, values)}
	if strings.HasPrefix(a.helmVersion, "4.") {
		args = append(args, "--server-side=true", "--force-conflicts")
	}
	a.helm(args...)
	a.awaitCRDs()
}

func (a admin) awaitCRDs() { require.NoError(a.t, controlPlane.AwaitCRDs(context.Background())) }

func (a admin) deployment() *appsv1.Deployment {
	a.t.Helper()
	deployment, err := controlPlane.Kube.AppsV1().Deployments(cluster.Namespace).Get(context.Background(), release, metav1.GetOptions{})
	require.NoError(a.t, err)
	return deployment
}

// update takes a StatefulSet to a pause with a controller that has only the rights of the chart's ServiceAccount.
func update(h *harness.H, options cluster.ControllerOptions) (*harness.Workload, *harness.Rollout) {
	h.OwnController(options)
	db := h.StatefulSet("db", 2)
	rollout := db.Rollout(halfThenPause)
	db.SetImage("v2")
	rollout.WaitPausedAt(1)
	db.WaitVersions("v1 v2")
	return db, rollout
}
