package manager

import (
	"io/fs"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/manifests"
)

// A release in which anything else reads through the lister would find plugin Rollouts missing, and might
// clean up after them.
func TestOnlyUpstreamsReconcilerGetsRolloutsFromTheLister(t *testing.T) {
	dir, err := manifests.UpstreamDir(".")
	require.NoError(t, err)
	source, use := os.DirFS(dir), regexp.MustCompile(`(?i)rollouts?(Lister|Informer\.Lister\(\))\.Rollouts\(|rollouts?Informer\.Lister\(\)`)
	uses := map[string]int{}
	for _, root := range []string{"analysis", "controller", "experiments", "ingress", "rollout", "service", "utils"} {
		require.NoError(t, fs.WalkDir(source, root, func(path string, _ fs.DirEntry, err error) error {
			if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
				return err
			}
			text, err := fs.ReadFile(source, path)
			if found := len(use.FindAll(text, -1)); found > 0 {
				uses[path] = found
			}
			return err
		}))
	}
	// The manager passes the lister to the metrics, which only list. The reconciler takes it, and gets once.
	assert.Equal(t, map[string]int{"controller/controller.go": 1, "rollout/controller.go": 2}, uses)
}
