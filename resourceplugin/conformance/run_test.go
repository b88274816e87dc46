package conformance_test

import (
	"os"
	"path"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin/conformance"
)

func TestEachRuleThatNeedsNoPodsRunsAlone(t *testing.T) {
	for quirk, want := range map[string]int{"none": 17, "has passing errors": 17, "cannot revert": 15} {
		t.Run(quirk, func(t *testing.T) {
			ran := 0
			conformance.Run(t, func(t *testing.T) conformance.Subject {
				t.Cleanup(func() {
					if !t.Skipped() {
						ran++
					}
				})
				return subjectOf(plugin{quirk: quirk, obeysPermit: true}, 4)
			})
			assert.Equal(t, want, ran)
		})
	}
}

func TestTheManualListsEveryRule(t *testing.T) {
	var rules, listed []string
	conformance.Run(t, func(t *testing.T) conformance.Subject {
		rules = append(rules, path.Base(t.Name()))
		return subjectOf(plugin{}, 3)
	})
	manual, err := os.ReadFile("../../docs/conformance.md")
	require.NoError(t, err)
	section := regexp.MustCompile(`(?s)## Rules.*?\n## `).Find(manual)
	for _, row := range regexp.MustCompile("(?m)^\\| `(\\w+)` ").FindAllSubmatch(section, -1) {
		listed = append(listed, string(row[1]))
	}
	assert.Equal(t, rules, listed)
}
