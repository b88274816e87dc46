package surface

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/argoproj-labs/rollouts-resource-plugin/test/compat/internal/release"
)

const targetsFile = "make-targets.txt"

func TestRecordMakeTargets(t *testing.T) {
	release.Recording(t).WriteLines(t, targetsFile, makeTargets(t, released(t, "RELEASED_SOURCE")))
}

func TestMakeTargets(t *testing.T) {
	today := makeTargets(t, repository(t))
	dependOn(t, repository(t), filepath.Join(repository(t), "mk"))
	release.Each(t, func(t *testing.T, r release.Release) {
		assertNoBreaks(t, r, release.Lost(r.Lines(t, targetsFile), today))
	})
}

func TestMakeTargetsCheckFindsBreaks(t *testing.T) {
	targets := func(makefile string) []string {
		dir := t.TempDir()
		require.NoError(t, os.WriteFile(filepath.Join(dir, "Makefile"), []byte(".PHONY: all build demo\nA := b\n"+makefile), 0o600))
		return makeTargets(t, dir)
	}
	before := targets("all: build\nbuild:\n\ttrue\ndemo:\n\ttrue\n")
	assert.ElementsMatch(t, []string{"all", "build", "demo"}, before)
	assert.Equal(t, []string{"demo"}, release.Lost(before, targets("all: build\nbuild:\n\ttrue\n")))
}

// dependOn lists the folders, which is how go test learns that a cached result depends on files that only a child
// process reads.
func dependOn(t *testing.T, dirs ...string) {
	for _, dir := range dirs {
		_, err := os.ReadDir(dir)
		require.NoError(t, err)
	}
}

var rule = regexp.MustCompile(`(?m)^([a-z][\w-]*):( [^=\n].*)?\n(?:#.*\n)*(\t)?`)

// makeTargets asks make for its rules, running none. A name that is only listed as .PHONY does nothing, and so
// is not counted.
func makeTargets(t *testing.T, dir string) (targets []string) {
	command := exec.Command("make", "--print-data-base", "--question", "--no-builtin-rules", "Makefile")
	command.Env = append(os.Environ(), "MAKEFLAGS=")
	for _, match := range rule.FindAllStringSubmatch(string(output(t, dir, command)), -1) {
		if prerequisites, recipe := strings.TrimSpace(match[2]), match[3]; prerequisites != "" || recipe != "" {
			targets = append(targets, match[1])
		}
	}
	return targets
}
