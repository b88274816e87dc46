// Package surface checks, with no cluster, that all which a release offered is still there: the Go API, the plugin
// protocol, CRD fields, commands, flags and make targets.
package surface

import (
	"bytes"
	"log"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/argoproj-labs/rollouts-resource-plugin/test/compat/internal/probe"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/compat/internal/release"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/cluster"
)

// roleVariable makes the test program act as a plugin.
const roleVariable = "COMPAT_TEST_ROLE"

func TestMain(m *testing.M) {
	var err error
	switch os.Getenv(roleVariable) {
	case "probe":
		err = probe.Main(os.Args[1])
	case "replay":
		err = replay(os.Args[1])
	default:
		m.Run()
	}
	if err != nil {
		log.Fatal(err)
	}
}

func repository(t *testing.T) string {
	t.Helper()
	root, err := cluster.Root()
	require.NoError(t, err)
	return root
}

// released returns a path that the recorders are given in the environment.
func released(t *testing.T, variable string) string {
	t.Helper()
	require.NotEmpty(t, os.Getenv(variable), "set %s", variable)
	return os.Getenv(variable)
}

func output(t *testing.T, dir string, command *exec.Cmd) []byte {
	t.Helper()
	var stderr bytes.Buffer
	command.Dir, command.Stderr = dir, &stderr
	text, err := command.Output()
	require.NoError(t, err, "%s: %s", command, &stderr)
	return text
}

// assertNoBreaks fails on every finding that the release's harmless.txt does not list. The checks are cautious, and
// that file is for a change that they cannot tell from a break.
func assertNoBreaks(t *testing.T, r release.Release, findings []string) {
	t.Helper()
	const harmlessFile = "harmless.txt"
	if _, err := os.Stat(r.Path(harmlessFile)); err == nil {
		harmless := r.Lines(t, harmlessFile)
		findings = slices.DeleteFunc(findings, func(finding string) bool { return slices.Contains(harmless, finding) })
	}
	assert.Zero(t, len(findings), "these changes break what %s offered; see docs/compatibility.md:\n%s", r.Name, strings.Join(findings, "\n"))
}
