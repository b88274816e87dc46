package plugins_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/cluster"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/harness"
)

var (
	// guide holds the first code block under each heading of the sample's README.
	guide      = map[string]string{}
	firstBlock = regexp.MustCompile("(?s)\n## ([^\n]+)\n.*?\n```\\w+\n(.*?)```")
)

func buildAsTheGuideSays(ctx context.Context) (program string, err error) {
	root, err := cluster.Root()
	if err != nil {
		return "", err
	}
	text, err := os.ReadFile(filepath.Join(root, "test", "cmd", "resource-plugin-sample", "README.md"))
	if err != nil {
		return "", err
	}
	for _, match := range firstBlock.FindAllStringSubmatch(string(text), -1) {
		guide[match[1]] = match[2]
	}
	// Listing the sample's folder tells go test that a cached result depends on it.
	if _, err := os.ReadDir(filepath.Join(root, "test", "cmd", "resource-plugin-sample")); err != nil {
		return "", err
	}
	if err := os.Mkdir(moduleDir(), 0o700); err != nil {
		return "", err
	}
	return filepath.Join(moduleDir(), "settings-plugin"), runInModule(ctx, guide["Build"], "CLONE="+root)
}

func moduleDir() string { return filepath.Join(scratch, "module") }

func runInModule(ctx context.Context, script string, env ...string) error {
	command := exec.CommandContext(ctx, "sh", "-ec", script)
	command.Dir, command.Env = moduleDir(), append(append(os.Environ(), "GOPROXY=off", "GOWORK=off"), env...)
	if output, err := command.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", script, err, output)
	}
	return nil
}

// settings is the guide's example workload and Rollout.
type settings struct {
	*harness.Rollout
	h *harness.H
}

// applySettings applies the guide's example, with each old text replaced by the new one that follows it.
func applySettings(h *harness.H, oldNew ...string) settings {
	h.T.Helper()
	file := filepath.Join(h.T.TempDir(), "settings.yaml")
	require.NoError(h.T, os.WriteFile(file, []byte(strings.NewReplacer(oldNew...).Replace(guide["Use"])), 0o600))
	h.Kubectl("create", "--validate=false", "-f", file)
	return settings{h.Rollout("settings"), h}
}

func (s settings) edit(version string) {
	s.h.T.Helper()
	s.h.Patch(corev1.SchemeGroupVersion.WithResource("configmaps"), "settings", "data: {version: "+version+"}")
}

func (s settings) versions(selector string) string {
	s.h.T.Helper()
	list, err := s.h.Kube.CoreV1().ConfigMaps(s.h.Namespace).List(s.h.Ctx, metav1.ListOptions{LabelSelector: selector})
	require.NoError(s.h.T, err)
	var versions []string
	for _, configMap := range list.Items {
		versions = append(versions, configMap.Data["version"])
	}
	return strings.Join(versions, " ")
}

func (s settings) units() string { return s.versions("example.com/follows") }
func (s settings) saved() string { return s.versions("example.com/saved-from") }

func TestTheGuidesPluginCompletesACanary(t *testing.T) {
	h := harness.New(t)
	s := applySettings(h)
	first := s.WaitPhase(harness.Healthy).Status.StableRS

	s.edit("v2")
	s.WaitPausedAt(1)
	assert.Equal(t, "v2 v1 v1 v1", s.units())
	s.Promote()
	s.WaitPausedAt(3)
	assert.Equal(t, "v2 v2 v2 v1", s.units())
	s.Promote()
	done := s.WaitPhase(harness.Healthy)
	assert.Equal(t, "v2 v2 v2 v2", s.units())
	assert.NotEqual(t, first, done.Status.StableRS)
	require.NotEmpty(t, done.PluginStatus.Moves)
	assert.Equal(t, "example/settings", done.PluginStatus.Moves[0].Name)

	s.edit("v3")
	s.WaitPausedAt(1)
	s.Abort()
	s.WaitPhase(harness.Degraded)
	h.Eventually(func() error { return harness.Equal("units", s.units(), "v2 v2 v2 v2") })

	assert.Equal(t, "v2", s.saved())
	s.Delete()
	assert.Empty(t, s.saved())
	assert.Equal(t, "v2 v2 v2 v2", s.units())

	log, err := os.ReadFile(h.Controller.LogFile)
	require.NoError(t, err)
	assert.Regexp(t, "moving "+h.Namespace+"/east to revision .* plugin=example/settings", string(log))
}

func TestAFailedAnalysisTakesTheSampleBackFromFullWeight(t *testing.T) {
	h := harness.New(t)
	h.Apply(`
apiVersion: argoproj.io/v1alpha1
kind: AnalysisTemplate
metadata: {name: fails}
spec:
  metrics:
  - name: job
    provider:
      job:
        spec:
          backoffLimit: 0
          template:
            spec:
              restartPolicy: Never
              containers: [{name: check, image: check, command: [sh, -c, exit 1]}]
`)
	s := applySettings(h)
	s.Patch(`spec: {strategy: {canary: {steps: [{setWeight: 100}, {pause: {}}, {analysis: {templates: [{templateName: fails}]}}]}}}`)
	s.WaitPhase(harness.Healthy)

	s.edit("v2")
	s.WaitPausedAt(1)
	assert.Equal(t, "v2 v2 v2 v2", s.units())
	s.Promote()
	assert.True(t, s.WaitPhase(harness.Degraded, `Metric "job"`).Status.Abort)
	h.Eventually(func() error { return harness.Equal("units", s.units(), "v1 v1 v1 v1") })
}

func TestBlueGreenIsRefusedForUnitsThatNoServiceCanSelect(t *testing.T) {
	h := harness.New(t)
	h.Service("active", "reader")
	s := applySettings(h)
	s.Patch(`spec: {strategy: {canary: null, blueGreen: {activeService: active}}}`)
	s.WaitInvalid(`"active"`, "reports no labels", "use a canary")

	s.edit("v2")
	h.Stays(time.Second, func() error { return harness.Equal("units", s.units(), "v1 v1 v1 v1") })
}

func TestTheGuidesConformanceTestPasses(t *testing.T) {
	h := harness.New(t)
	require.Contains(t, guide["Test"], "conformance.Check")
	require.NoError(t, os.WriteFile(filepath.Join(moduleDir(), "plugin_test.go"), []byte(guide["Test"]), 0o600))
	require.NoError(t, runInModule(h.Ctx, "go test -vet=off", "KUBECONFIG="+h.Cluster.Kubeconfig))
}
