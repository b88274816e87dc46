package install

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/manifests"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/cluster"
)

func output(t *testing.T, command *exec.Cmd) string {
	t.Helper()
	command.Dir = repository(t)
	text, err := command.CombinedOutput()
	require.NoError(t, err, "%s: %s", command, text)
	return string(text)
}

func TestGoInstall(t *testing.T) {
	t.Parallel()
	// The folder is kept, so that the next run need not link again.
	bin := filepath.Join(repository(t), "bin", "test", "installed")
	install := exec.Command("go", "install", "./cmd/...")
	install.Env = append(os.Environ(), "GOBIN="+bin)
	output(t, install)

	assert.Regexp(t, `^v\d`, output(t, exec.Command(filepath.Join(bin, "rollouts-controller"), "--version")))
	assert.Regexp(t, `^kubectl-argo-rollouts: v\d`, output(t, exec.Command(filepath.Join(bin, "kubectl-argo-rollouts"), "version", "--short")))
}

type flag struct{ shorthand, valueType, byDefault string }

var (
	helpLine       = regexp.MustCompile(`(?m)^ +(?:-(\w), )?--([\w-]+)(?: (\S+))?  .*?(?:\(default (.*)\))?$`)
	deprecatedFlag = regexp.MustCompile(`MarkDeprecated\("([^"]+)"`)
)

func flagsOf(t *testing.T, program string) map[string]flag {
	flags := map[string]flag{}
	for _, match := range helpLine.FindAllStringSubmatch(output(t, exec.Command(program, "--help")), -1) {
		flags[match[2]] = flag{match[1], match[3], match[4]}
	}
	return flags
}

func TestControllerHasEveryFlagOfTheReleasedOne(t *testing.T) {
	t.Parallel()
	ours, err := cluster.Build(t.Context(), cluster.OurController)
	require.NoError(t, err)
	released, err := cluster.Build(t.Context(), cluster.ReleasedController)
	require.NoError(t, err)

	want, got := flagsOf(t, released), flagsOf(t, ours)
	require.Equal(t, flag{valueType: "int", byDefault: "8090"}, want["metricsPort"], "the help was misread")
	require.Equal(t, flag{shorthand: "n", valueType: "string"}, want["namespace"], "the help was misread")
	for name, flag := range want {
		if assert.Contains(t, got, name) {
			assert.Equal(t, flag, got[name], "--%s", name)
		}
	}

	// The help leaves out deprecated flags, one of which the Helm chart passes.
	upstream, err := manifests.UpstreamDir(repository(t))
	require.NoError(t, err)
	source, err := os.ReadFile(filepath.Join(upstream, "cmd", "rollouts-controller", "main.go"))
	require.NoError(t, err)
	deprecated := deprecatedFlag.FindAllStringSubmatch(string(source), -1)
	require.NotEmpty(t, deprecated)
	for _, match := range deprecated {
		output(t, exec.Command(ours, "--"+match[1]+"=1", "--version"))
	}
}
