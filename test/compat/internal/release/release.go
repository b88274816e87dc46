// Package release reads and writes what has been recorded of each release, in test/compat/testdata.
package release

import (
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/cluster"
)

var recording = flag.String("record", "", "name of the release to record, such as format-2")

// Release is the folder of one release's records.
type Release struct{ Name, dir string }

func folder(t *testing.T) string {
	t.Helper()
	root, err := cluster.Root()
	require.NoError(t, err)
	return filepath.Join(root, "test", "compat", "testdata")
}

// All returns every recorded release.
func All(t *testing.T) []Release {
	t.Helper()
	entries, err := os.ReadDir(folder(t))
	require.NoError(t, err)
	var releases []Release
	for _, entry := range entries {
		if entry.IsDir() {
			releases = append(releases, Release{entry.Name(), filepath.Join(folder(t), entry.Name())})
		}
	}
	require.NotEmpty(t, releases)
	return releases
}

// Each runs the check as a subtest for every recorded release.
func Each(t *testing.T, check func(*testing.T, Release)) {
	t.Helper()
	for _, release := range All(t) {
		t.Run(release.Name, func(t *testing.T) { check(t, release) })
	}
}

// Recording returns the release that the -record flag names. Without the flag it skips the test.
func Recording(t *testing.T) Release {
	t.Helper()
	if *recording == "" {
		t.Skip("this is a recorder, which `make record-release` runs")
	}
	return Release{*recording, filepath.Join(folder(t), *recording)}
}

// Path is where a record is kept.
func (r Release) Path(name string) string { return filepath.Join(r.dir, name) }

// Read returns a record.
func (r Release) Read(t *testing.T, name string) []byte {
	t.Helper()
	content, err := os.ReadFile(r.Path(name))
	require.NoError(t, err)
	require.NotEmpty(t, content, "%s is empty", r.Path(name))
	return content
}

// List returns the names of the records in a subfolder.
func (r Release) List(t *testing.T, subfolder string) []string {
	t.Helper()
	entries, err := os.ReadDir(r.Path(subfolder))
	require.NoError(t, err)
	require.NotEmpty(t, entries)
	var names []string
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}

// Write adds a record. It never replaces one, since what a release did cannot change.
func (r Release) Write(t *testing.T, name string, content []byte) {
	t.Helper()
	require.NoFileExists(t, r.Path(name), "a record is never replaced")
	require.NoError(t, os.MkdirAll(filepath.Dir(r.Path(name)), 0o755))
	require.NoError(t, os.WriteFile(r.Path(name), content, 0o644))
}

// Lines returns a record that has one fact on each line.
func (r Release) Lines(t *testing.T, name string) []string {
	t.Helper()
	return strings.Split(strings.TrimSpace(string(r.Read(t, name))), "\n")
}

// WriteLines adds a record that has one fact on each line.
func (r Release) WriteLines(t *testing.T, name string, facts []string) {
	t.Helper()
	require.NotEmpty(t, facts)
	r.Write(t, name, []byte(strings.Join(sets.List(sets.New(facts...)), "\n")+"\n"))
}

// Lost returns the facts about a release that are not true today.
func Lost(released, today []string) []string {
	return sets.List(sets.New(released...).Delete(today...))
}
