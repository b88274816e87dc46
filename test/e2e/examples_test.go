package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/manifests"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/harness"
)

// TestExamples applies each file and runs the commands in its heading, which must start an update and finish it.
func TestExamples(t *testing.T) {
	files, err := filepath.Glob("../../examples/*.yaml")
	require.NoError(t, err)
	require.NotEmpty(t, files)
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) {
			h := harness.New(t)
			objects, err := manifests.Read(file)
			require.NoError(t, err)
			last := objects[len(objects)-1]
			require.Equal(t, "Rollout", last.GetKind())
			rollout := h.Rollout(last.GetName())
			h.Kubectl("apply", "--validate=strict", "--filename", withoutApplication(h, file, objects))
			first := rollout.WaitPhase(harness.Healthy).Status.StableRS

			for _, args := range exampleCommands(t, file) {
				if args[0] != "argo" {
					h.Kubectl(args...)
					continue
				}
				if args[2] == "promote" {
					rollout.WaitPhase(harness.Paused)
				}
				h.CLI(args[2:]...)
			}
			rollout.Wait(func(r *api.Rollout) error { return harness.Equal("promoted", r.Status.StableRS != first, true) })
			rollout.WaitPhase(harness.Healthy)
			for _, event := range rollout.Events() {
				assert.NotEqual(t, "Warning", event.Type, "%s: %s", event.Reason, event.Message)
			}
		})
	}
}

// withoutApplication returns the file, or a copy if its Rollout would call programs, which simulated pods do not run.
// Those examples run whole on real nodes.
func withoutApplication(h *harness.H, file string, objects manifests.Objects) string {
	rollout, path := objects[len(objects)-1].Object, []string{"spec", "resourcePlugin", "application"}
	if _, found, _ := unstructured.NestedFieldNoCopy(rollout, path...); !found {
		return file
	}
	h.Kubectl("apply", "--validate=strict", "--dry-run=server", "--filename", file)
	unstructured.RemoveNestedField(rollout, path...)
	text, err := objects.YAML()
	require.NoError(h.T, err)
	copied := filepath.Join(h.T.TempDir(), filepath.Base(file))
	require.NoError(h.T, os.WriteFile(copied, text, 0o600))
	return copied
}

func exampleCommands(t *testing.T, file string) [][]string {
	text, err := os.ReadFile(file)
	require.NoError(t, err)
	var commands [][]string
	for line := range strings.Lines(string(text)) {
		if command, found := strings.CutPrefix(line, "#   kubectl "); found {
			commands = append(commands, strings.Fields(command))
		}
	}
	return commands
}
