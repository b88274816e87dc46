package manager

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/manifests"
)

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
