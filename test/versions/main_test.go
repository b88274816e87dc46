// Package versions checks that the cluster is the Kubernetes that was asked for, and tries what later versions add
// behind feature gates. Where a version lacks such a feature, its test shows that the API server refuses it.
package versions

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/cluster"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/harness"
)

// feature is a gate that is off by default, and the first version that has it.
type feature struct{ gate, since string }

var (
	comparingTolerations = feature{"TaintTolerationComparisonOperators", "1.35"}
	recreateStrategy     = feature{"StatefulSetRecreateStrategy", "1.37"}
)

func (f feature) exists() bool {
	return version.MustParseMajorMinor(askedFor).AtLeast(version.MustParseMajorMinor(f.since))
}

// askedFor is a minor version, such as "1.36".
var askedFor = cluster.Version()

func TestMain(m *testing.M) {
	if err := learnVersion(context.Background()); err != nil {
		cluster.Say("versions: %v", err)
		os.Exit(1)
	}
	var gates []string
	for _, f := range []feature{comparingTolerations, recreateStrategy} {
		if f.exists() {
			gates = append(gates, f.gate+"=true")
		}
	}
	harness.Main(m, harness.Options{
		Cluster: cluster.Options{FeatureGates: strings.Join(gates, ",")},
		Setup: func(ctx context.Context, c *cluster.Cluster) error {
			return c.Apply(ctx, "", slices.Clone(c.Manifests.Guard))
		},
	})
}

// learnVersion allows for someone who brings their own programs and names no version: they ask for whichever those are.
func learnVersion(ctx context.Context) (err error) {
	if os.Getenv(cluster.AssetsVariable) != "" && os.Getenv(cluster.VersionVariable) == "" {
		askedFor, err = versionOf(ctx, "kube-apiserver")
		return err
	}
	_, err = version.ParseMajorMinor(askedFor)
	return err
}

func versionOf(ctx context.Context, program string) (string, error) {
	assets, err := cluster.Assets(ctx)
	if err != nil {
		return "", err
	}
	output, err := exec.CommandContext(ctx, filepath.Join(assets, program), "--version").Output()
	if err != nil {
		return "", err
	}
	parsed, err := version.ParseMajorMinor(strings.TrimSpace(strings.TrimPrefix(string(output), "Kubernetes")))
	if err != nil {
		return "", err
	}
	return parsed.String(), nil
}

func TestControlPlaneIsTheVersionAskedFor(t *testing.T) {
	h := harness.New(t)
	server, err := h.Kube.Discovery().ServerVersion()
	require.NoError(t, err)
	assert.Equal(t, askedFor, version.MustParseMajorMinor(server.GitVersion).String())
	// The build only stamps that version on. Which gates there are depends on the source.
	metrics := h.Kubectl("get", "--raw=/metrics")
	for _, f := range []feature{comparingTolerations, recreateStrategy} {
		assert.Equal(t, f.exists(), strings.Contains(metrics, `kubernetes_feature_enabled{name="`+f.gate+`"`), f.gate)
	}

	for _, program := range []string{"kube-controller-manager", "kube-scheduler"} {
		got, err := versionOf(h.Ctx, program)
		require.NoError(t, err)
		assert.Equal(t, askedFor, got, program)
	}
	log, err := os.ReadFile(h.Controller.LogFile)
	require.NoError(t, err)
	assert.NotContains(t, string(log), "This cluster runs Kubernetes")
}
