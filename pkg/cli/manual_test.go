package cli

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var (
	codeBlock    = regexp.MustCompile("(?ms)^ *```\\w*\n(.*?)^ *```$")
	hereDocument = regexp.MustCompile(`(?ms)<<-? *['"]?[A-Z]+['"]?[^\n]*\n(.*?)^ *[A-Z]+$`)
	rolloutKind  = regexp.MustCompile(`(?m)^ *kind: Rollout(Plugin)? *(#.*)?$`)
	objectStart  = regexp.MustCompile(`(?m)^( *)apiVersion: `)
)

// shownManifests returns the whole manifests with a Rollout that a page shows, as YAML or inside a shell command.
func shownManifests(page string) []string {
	var found []string
	for _, block := range codeBlock.FindAllStringSubmatch(page, -1) {
		documents := hereDocument.FindAllStringSubmatch(block[1], -1)
		if documents == nil {
			documents = [][]string{block}
		}
		for _, document := range documents {
			if start := objectStart.FindStringSubmatch(document[1]); start != nil && rolloutKind.MatchString(document[1]) {
				found = append(found, strings.ReplaceAll("\n"+document[1], "\n"+start[1], "\n"))
			}
		}
	}
	return found
}

func TestShownManifests(t *testing.T) {
	const shown = "apiVersion: v1\nkind: Rollout\n"
	page := "```yaml\n" + shown + "```\n```yaml\nspec: {}\n```\n```sh\nkubectl apply -f - <<'EOF'\n" + shown + "EOF\n```\n" +
		"1. Step\n   ```yaml\n   apiVersion: v1\n   kind: Rollout\n   ```\n"
	assert.Equal(t, []string{"\n" + shown, "\n" + shown, "\n" + shown}, shownManifests(page))
}

func TestEveryRolloutInTheManualPassesLint(t *testing.T) {
	root := os.DirFS("../..")
	manifests := map[string]string{}
	for _, start := range []string{"README.md", "docs", "examples"} {
		require.NoError(t, fs.WalkDir(root, start, func(name string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() {
				return err
			}
			content, err := fs.ReadFile(root, name)
			if path.Ext(name) == ".md" {
				for i, shown := range shownManifests(string(content)) {
					manifests[fmt.Sprintf("%s, manifest %d", name, i+1)] = shown
				}
			} else if rolloutKind.Match(content) {
				manifests[name] = string(content)
			}
			return err
		}))
	}
	require.NotEmpty(t, manifests)
	for name, content := range manifests {
		output, err := runLint(content)
		assert.NoError(t, err, name)
		assert.Empty(t, output, name)
	}
	t.Logf("linted %d manifests", len(manifests))
}
