package harness

import (
	"context"
	"slices"

	"github.com/stretchr/testify/require"

	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/cluster"
)

// Kubectl runs kubectl in the test's namespace and returns its output.
func (h *H) Kubectl(args ...string) string {
	h.T.Helper()
	output, err := h.TryKubectl(args...)
	require.NoError(h.T, err, output)
	return output
}

// TryKubectl is Kubectl for a command that may fail. The watcher knows of pods and claims that it deletes by name.
func (h *H) TryKubectl(args ...string) (string, error) {
	if slices.Contains(args, "delete") {
		h.noteKubectlDeletions(args)
		h.forgetGenerations(args)
	}
	return h.run("kubectl", args)
}

// CLI runs the released kubectl-argo-rollouts in the test's namespace and returns its output.
func (h *H) CLI(args ...string) string {
	h.T.Helper()
	output, err := h.Run(cluster.ReleasedCLI, args...)
	require.NoError(h.T, err, output)
	return output
}

// Run builds a kubectl-like program, such as cluster.OurCLI, and runs it in the test's namespace.
func (h *H) Run(pkg string, args ...string) (string, error) {
	h.T.Helper()
	program, err := cluster.Build(h.Ctx, pkg)
	require.NoError(h.T, err)
	return h.run(program, args)
}

func (h *H) run(program string, args []string) (string, error) {
	ctx, cancel := context.WithTimeout(h.Ctx, Timeout)
	defer cancel()
	output, err := h.Cluster.Command(ctx, program, slices.Concat(args, []string{"--namespace", h.Namespace})...).CombinedOutput()
	return string(output), err
}
