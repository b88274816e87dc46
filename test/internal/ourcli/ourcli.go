// Package ourcli runs our kubectl plugin in a test's namespace, and reads its output.
package ourcli

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/cluster"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/harness"
)

// Run returns the output of a command of our CLI that must succeed.
func Run(h *harness.H, args ...string) string {
	h.T.Helper()
	output, err := h.Run(cluster.OurCLI, args...)
	require.NoError(h.T, err, output)
	return output
}

// Fail returns the output of one that must not.
func Fail(h *harness.H, args ...string) string {
	h.T.Helper()
	output, err := h.Run(cluster.OurCLI, args...)
	require.Error(h.T, err, output)
	return output
}

// Save writes a manifest to a file, and returns its path.
func Save(h *harness.H, content string) string {
	h.T.Helper()
	path := filepath.Join(h.T.TempDir(), "manifest.yaml")
	require.NoError(h.T, os.WriteFile(path, []byte(content), 0o600))
	return path
}

// ManifestOf is one YAML document of an argoproj.io kind.
func ManifestOf(kind, name, spec string) string {
	return fmt.Sprintf("---\napiVersion: argoproj.io/v1alpha1\nkind: %s\nmetadata: {name: %s}\nspec:\n  %s\n", kind, name, strings.ReplaceAll(spec, "\n", "\n  "))
}

// ReferenceTo is the workloadRef of a StatefulSet.
func ReferenceTo(name string) string {
	return fmt.Sprintf("workloadRef: {apiVersion: apps/v1, kind: StatefulSet, name: %s}", name)
}

// TwoPods is the part of a spec that makes two pods labelled app=<name>.
func TwoPods(name string) string {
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

// Steady takes out what depends on the time: ages, the column widths that follow from them, and cancelled watches.
func Steady(output string) string {
	output = cancelledWatches.ReplaceAllString(output, "")
	output = gaps.ReplaceAllString(ages.ReplaceAllString(output, "AGE"), " ")
	return strings.ReplaceAll(output, " \n", "\n")
}

// Tree is the Steady output of "get rollout".
func Tree(h *harness.H, name string) string {
	h.T.Helper()
	return Steady(Run(h, "get", "rollout", name, "--no-color"))
}

// RequireAll ends the test unless the output has every part.
func RequireAll(h *harness.H, output string, parts ...string) {
	h.T.Helper()
	for _, part := range parts {
		if !strings.Contains(output, part) {
			h.T.Fatalf("no %q in:\n%s", part, output)
		}
	}
}

// Adopt returns the two outputs of the command apart, as a pipe would.
func Adopt(h *harness.H, args ...string) (manifest, warnings string) {
	h.T.Helper()
	program, err := cluster.Build(h.Ctx, cluster.OurCLI)
	require.NoError(h.T, err)
	var stderr strings.Builder
	command := h.Cluster.Command(h.Ctx, program, append([]string{"adopt", "--namespace", h.Namespace}, args...)...)
	command.Stderr = &stderr
	stdout, err := command.Output()
	require.NoError(h.T, err, stderr.String())
	return string(stdout), stderr.String()
}

// RequireReleased requires that the workload has no Rollout of its name, no hold and none of our marks.
func RequireReleased(h *harness.H, w *harness.Workload) {
	h.T.Helper()
	require.Empty(h.T, h.Kubectl("get", "rollout", w.Name, "--ignore-not-found"))
	assert.Regexp(h.T, "^RollingUpdate 0?$", h.Kubectl("get", w.Kind, w.Name, "-o",
		"jsonpath={.spec.updateStrategy.type} {.spec.updateStrategy.rollingUpdate.partition}{.metadata.ownerReferences}{.metadata.deletionTimestamp}"))
	marks := h.Kubectl("get", w.Kind, w.Name, "-o", "jsonpath={.metadata}") +
		h.Kubectl("get", "pods,services", "-l", "app="+w.Name, "-o", "jsonpath={.items[*].metadata}")
	assert.NotContains(h.T, marks, "resourceplugin.argoproj.io")
	assert.NotContains(h.T, marks, v1alpha1.DefaultRolloutUniqueLabelKey)
}
