// Package playground_test follows docs/tutorial.md on the program that `make cluster` runs.
package playground_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/cluster"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/harness"
)

func TestMain(m *testing.M) {
	harness.ExitUnlessTestsRun(m)
	os.Exit(m.Run())
}

const shellFile = "bin/playground.env"

var (
	// lesson is a block of commands, and the block of output right after it if there is one.
	lesson = regexp.MustCompile("(?s)```sh\n(.*?)```\n(?:\n```text\n(.*?)```\n)?")
	// looking matches a command that changes nothing, which a reader repeats until the update has got that far.
	looking          = regexp.MustCompile(`^kubectl (argo rollouts )?(get|list|plan) [^\n]*\n$`)
	dashboardAddress = regexp.MustCompile(`dashboard is at (\S+)`)
)

func TestTheTutorial(t *testing.T) {
	page, err := os.ReadFile("../../docs/tutorial.md")
	require.NoError(t, err)
	lessons := lesson.FindAllStringSubmatch(string(page), -1)
	require.Len(t, lessons, strings.Count(string(page), "```sh"))
	require.Equal(t, "make cluster\n", lessons[0][1])
	require.Equal(t, ". "+shellFile+"\n", lessons[1][1])

	dir := t.TempDir()
	playground, welcome := startPlayground(t, dir)
	assert.Regexp(t, patternOf(strings.ReplaceAll(lessons[0][2], ":3100", ":...")), squeezed(welcome))
	assert.Contains(t, get(t, dashboardAddress.FindStringSubmatch(welcome)[1]), "<title>Rollouts</title>")

	for _, lesson := range lessons[2:] {
		commands, wanted := lesson[1], patternOf(lesson[2])
		for deadline := time.Now().Add(harness.Timeout); ; time.Sleep(time.Second) {
			output := runInShell(t, dir, commands)
			if wanted.MatchString(squeezed(output)) {
				t.Logf("$ %s%s", commands, output)
				break
			}
			require.True(t, looking.MatchString(commands) && time.Now().Before(deadline), "%sprinted:\n%s\nbut the tutorial shows:\n%s", commands, output, lesson[2])
		}
	}

	require.NoError(t, playground.Signal(os.Interrupt))
	<-playground.Exited()
	assert.NoFileExists(t, filepath.Join(dir, shellFile))
}

func startPlayground(t *testing.T, dir string) (process *cluster.Process, welcome string) {
	program, err := cluster.Build(t.Context(), "./test/cmd/cluster")
	require.NoError(t, err)
	log := filepath.Join(dir, "log")
	process, err = cluster.StartProcess(exec.Command(program, "-port=0", "-env="+filepath.Join(dir, shellFile)), log)
	require.NoError(t, err)
	t.Cleanup(process.Stop)
	for ; !strings.Contains(welcome, "Ctrl-C"); welcome = cluster.Tail(log, 100) {
		require.NoError(t, process.Err())
		time.Sleep(200 * time.Millisecond)
	}
	return process, welcome
}

func runInShell(t *testing.T, dir, commands string) string {
	ctx, cancel := context.WithTimeout(t.Context(), harness.Timeout)
	defer cancel()
	shell := exec.CommandContext(ctx, "bash", "-eo", "pipefail", "-c", fmt.Sprintf(". %s\n%s", shellFile, commands))
	shell.Dir, shell.WaitDelay = dir, time.Second
	output, err := shell.CombinedOutput()
	require.NoError(t, err, "%s%s", commands, output)
	return string(output)
}

func get(t *testing.T, url string) string {
	response, err := http.Get(url)
	require.NoError(t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	return string(body)
}

var colours = regexp.MustCompile("\x1b\\[[0-9;]*m")

// squeezed leaves out colours and the widths of columns.
func squeezed(text string) string {
	return strings.Join(strings.Fields(colours.ReplaceAllString(text, "")), " ")
}

// patternOf matches an output that has the excerpt, in which "..." stands for any text.
func patternOf(excerpt string) *regexp.Regexp {
	parts := strings.Split(excerpt, "...")
	for i, part := range parts {
		parts[i] = regexp.QuoteMeta(squeezed(part))
	}
	return regexp.MustCompile(strings.Join(parts, ".*"))
}
