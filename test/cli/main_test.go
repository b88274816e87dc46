// Package cli_test runs our kubectl plugin, and the RolloutPlugin kind, against a real control plane.
package cli_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/cluster"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/harness"
)

func TestMain(m *testing.M) {
	harness.Main(m, harness.Options{Setup: func(ctx context.Context, c *cluster.Cluster) error {
		_, ours := cluster.Build(ctx, cluster.OurCLI)
		_, released := cluster.Build(ctx, cluster.ReleasedCLI)
		return errors.Join(ours, released, registerExamplePlugin(ctx, c))
	}})
}

const halfThenPause = `canary: {steps: [{setWeight: 50}, {pause: {}}]}`

// run returns the output of a command of our CLI that must succeed.
func run(h *harness.H, args ...string) string {
	h.T.Helper()
	output, err := h.Run(cluster.OurCLI, args...)
	require.NoError(h.T, err, output)
	return output
}

// fail returns the output of one that must not.
func fail(h *harness.H, args ...string) string {
	h.T.Helper()
	output, err := h.Run(cluster.OurCLI, args...)
	require.Error(h.T, err, output)
	return output
}

func save(h *harness.H, content string) string {
	h.T.Helper()
	path := filepath.Join(h.T.TempDir(), "manifest.yaml")
	require.NoError(h.T, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func manifestOf(kind, name, spec string) string {
	return fmt.Sprintf("---\napiVersion: argoproj.io/v1alpha1\nkind: %s\nmetadata: {name: %s}\nspec:\n  %s\n", kind, name, strings.ReplaceAll(spec, "\n", "\n  "))
}

func referenceTo(name string) string {
	return fmt.Sprintf("workloadRef: {apiVersion: apps/v1, kind: StatefulSet, name: %s}", name)
}

// twoPods is the part of a spec that makes two pods labelled app=<name>.
func twoPods(name string) string {
	return fmt.Sprintf(`replicas: 2
selector: {matchLabels: {app: %[1]s}}
template: {metadata: {labels: {app: %[1]s}}, spec: {containers: [{name: app, image: "app:v1"}]}}`, name)
}

var (
	ages = regexp.MustCompile(`\b(\d+m)?\d+[sm]\b`)
	gaps = regexp.MustCompile(`[ \t]+`)
	// The released commands log this when they end while their watches are still starting.
	cancelledWatches = regexp.MustCompile(`(?m)^time=.*Failed to watch.*context canceled.*\n`)
)

// steady takes out what depends on the time: ages, the column widths that follow from them, and cancelled watches.
func steady(output string) string {
	output = cancelledWatches.ReplaceAllString(output, "")
	output = gaps.ReplaceAllString(ages.ReplaceAllString(output, "AGE"), " ")
	return strings.ReplaceAll(output, " \n", "\n")
}

func tree(h *harness.H, name string) string {
	h.T.Helper()
	return steady(run(h, "get", "rollout", name, "--no-color"))
}

func requireAll(h *harness.H, output string, parts ...string) {
	h.T.Helper()
	for _, part := range parts {
		if !strings.Contains(output, part) {
			h.T.Fatalf("no %q in:\n%s", part, output)
		}
	}
}
