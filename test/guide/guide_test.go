// Package guide_test follows docs/writing-a-plugin.md as a new author would, in an empty directory.
package guide_test

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/manifests"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/cluster"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/harness"
)

const page = "../../docs/writing-a-plugin.md"

// authorsDir is where the guide's commands run.
var authorsDir string

func TestMain(m *testing.M) { harness.Main(m, harness.Options{Setup: buildAndRegister}) }

// block returns the first code block under a heading of the guide.
func block(heading string) (string, error) {
	text, err := os.ReadFile(page)
	match := regexp.MustCompile("(?s)\n## " + heading + "\n.*?\n```\\w+\n(.*?)```").FindSubmatch(text)
	if err == nil && match == nil {
		err = fmt.Errorf("%s has no code under %q", page, heading)
	}
	if err != nil {
		return "", err
	}
	return string(match[1]), nil
}

func run(ctx context.Context, script string) error {
	root, err := cluster.Root()
	if err != nil {
		return err
	}
	command := exec.CommandContext(ctx, "sh", "-ec", script)
	command.Dir, command.Env = authorsDir, append(os.Environ(), "CLONE="+root, "GOWORK=off")
	if output, err := command.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", script, err, output)
	}
	return nil
}

func buildAndRegister(ctx context.Context, c *cluster.Cluster) (err error) {
	if authorsDir, err = os.MkdirTemp(c.Dir, "author-"); err != nil {
		return err
	}
	commands, err := block("Build")
	if err != nil {
		return err
	}
	if err := run(ctx, commands); err != nil {
		return err
	}
	program, err := os.ReadFile(filepath.Join(authorsDir, "my-plugin"))
	if err != nil {
		return err
	}
	entry, err := block("Register")
	if err != nil {
		return err
	}
	server := httptest.NewServer(http.FileServer(http.Dir(authorsDir)))
	filledIn := strings.NewReplacer("https://example.com", server.URL, "<the output of sha256sum my-plugin>", fmt.Sprintf("%x", sha256.Sum256(program)))
	objects, err := manifests.Parse([]byte(filledIn.Replace(entry)))
	if err != nil {
		return err
	}
	return c.Apply(ctx, cluster.Namespace, objects)
}

func TestTheGuideShowsTheExampleAndBothPluginsAreShort(t *testing.T) {
	shown, err := block("Describe the kind")
	require.NoError(t, err)
	example, err := os.ReadFile("../../examples/plugin/main.go")
	require.NoError(t, err)
	assert.True(t, strings.HasSuffix(string(example), ")\n\n"+shown), "the guide must show all that follows the example's imports")
	assert.Less(t, bytes.Count(example, []byte("\n")), 100)

	files, err := filepath.Glob("../../plugins/leaderworkerset/*.go")
	require.NoError(t, err)
	var source []byte
	for _, file := range files {
		content, err := os.ReadFile(file)
		require.NoError(t, err)
		source = append(source, content...)
	}
	require.NotEmpty(t, source)
	assert.LessOrEqual(t, bytes.Count(source, []byte("\n")), 300)
	// Its module's path is below ours, so the compiler would let it.
	assert.NotContains(t, string(source), "/internal/")
}

func TestTheModuleWorksWithAnEditor(t *testing.T) {
	require.NoError(t, run(t.Context(), "go list -m all"))
}

func TestTheExamplePassesConformance(t *testing.T) {
	commands, err := block("Test")
	require.NoError(t, err)
	// Vetting would compile every dependency once more.
	require.NoError(t, run(t.Context(), `export GOFLAGS="$GOFLAGS -vet=off -count=1"; `+commands))
}

func use(h *harness.H) (*harness.Workload, *harness.Rollout) {
	h.T.Helper()
	manifest, err := block("Use")
	require.NoError(h.T, err)
	h.Apply(strings.ReplaceAll(manifest, "nginx:1.27", "app:v1"))
	rollout := h.Rollout("web")
	rollout.WaitPhase(harness.Healthy)
	return h.Workload("StatefulSet", "web"), rollout
}

func TestTheExampleGoesThroughTheStepsAndBackFromFullWeight(t *testing.T) {
	web, rollout := use(harness.New(t))
	web.SetImage("v2")
	rollout.WaitPausedAt(1)
	assert.Equal(t, "v1 v1 v1 v2", web.Versions())
	rollout.Promote()
	rollout.WaitPausedAt(3)
	assert.Equal(t, "v2 v2 v2 v2", web.Versions())
	rollout.Abort()
	web.WaitVersions("v1 v1 v1 v1")

	rollout.Retry()
	rollout.WaitPausedAt(1)
	rollout.PromoteFull()
	web.WaitVersions("v2 v2 v2 v2")
	rollout.WaitPhase(harness.Healthy)
	rollout.Delete()
	assert.Zero(t, *web.StatefulSet().Spec.UpdateStrategy.RollingUpdate.Partition)
}

func TestTheExampleRunsAnExperimentAndLeavesItsPodsAlone(t *testing.T) {
	h := harness.New(t)
	web, rollout := use(h)
	rollout.Patch("spec: {strategy: {canary: {steps: [{experiment: {duration: 3s, templates: [{name: trial, specRef: canary}]}}, {pause: {}}]}}}")
	rollout.WaitPhase(harness.Healthy)
	web.SetImage("v2")
	status := rollout.WaitPausedAt(1).Status
	assert.EqualValues(t, 4, status.Replicas)
	experiments := h.Experiments()
	require.Len(t, experiments, 1)
	assert.Equal(t, "app:v2", experiments[0].Spec.Templates[0].Template.Spec.Containers[0].Image)
}
