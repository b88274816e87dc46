package manager

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/manifests"
)

// A release in which anything else reads through the lister would find plugin Rollouts missing, and might
// clean up after them.
func TestOnlyUpstreamsReconcilerGetsRolloutsFromTheLister(t *testing.T) {
	use := regexp.MustCompile(`(?i)rollouts?(Lister|Informer\.Lister\(\))\.Rollouts\(|rollouts?Informer\.Lister\(\)`)
	uses := map[string]int{}
	forEachUpstreamFile(t, func(path string, text []byte) {
		if found := len(use.FindAll(text, -1)); found > 0 {
			uses[path] = found
		}
	})
	// The manager passes the lister to the metrics, which only list. The reconciler takes it, and gets once.
	assert.Equal(t, map[string]int{"controller/controller.go": 1, "rollout/controller.go": 2}, uses)
}

// A release that started the factory anywhere else would run our reconciler on a replica that is not the leader.
func TestUpstreamStartsTheInformerFactoryOnlyAsLeader(t *testing.T) {
	dir, err := manifests.UpstreamDir(".")
	require.NoError(t, err)
	source, err := os.ReadFile(filepath.Join(dir, "controller", "controller.go"))
	require.NoError(t, err)

	const start = "c.dynamicInformerFactory.Start(ctx.Done())"
	assert.Equal(t, 1, strings.Count(string(source), "dynamicInformerFactory."), "upstream has another use for the factory")
	assert.Contains(t, string(regexp.MustCompile(`(?s)func \(c \*Manager\) startLeading\(.*?\n}`).Find(source)), start)

	var conditions []string
	for _, call := range regexp.MustCompile(`(?m)^\s*(.*\{)\n.*\n.*c\.startLeading\(ctx`).FindAllSubmatch(source, -1) {
		conditions = append(conditions, string(call[1]))
	}
	assert.Equal(t, []string{"if !electOpts.LeaderElect {", "OnStartedLeading: func(ctx context.Context) {"}, conditions)
	assert.Equal(t, len(conditions), strings.Count(string(source), "c.startLeading("))
}

// A release that reached the cache in another way would be given plugin Rollouts in a type that it does not know.
func TestUpstreamUsesOnlyWhatTypedInformerConverts(t *testing.T) {
	use := regexp.MustCompile(`(?:[rR]olloutsInformer(?:\.Informer\(\))?|rolloutsIndexer)(?:\.Get(?:Indexer|Store)\(\))?\.(\w+)`)
	methods := sets.New[string]()
	forEachUpstreamFile(t, func(_ string, text []byte) {
		for _, match := range use.FindAllSubmatch(text, -1) {
			methods.Insert(string(match[1]))
		}
	})
	assert.Equal(t, []string{"AddEventHandler", "AddIndexers", "ByIndex", "GetIndexer", "HasSynced", "Informer", "Lister"}, sets.List(methods))
}

func forEachUpstreamFile(t *testing.T, read func(path string, text []byte)) {
	dir, err := manifests.UpstreamDir(".")
	require.NoError(t, err)
	source := os.DirFS(dir)
	for _, root := range []string{"analysis", "controller", "experiments", "ingress", "rollout", "service", "utils"} {
		require.NoError(t, fs.WalkDir(source, root, func(path string, _ fs.DirEntry, err error) error {
			if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
				return err
			}
			text, err := fs.ReadFile(source, path)
			read(path, text)
			return err
		}))
	}
}
