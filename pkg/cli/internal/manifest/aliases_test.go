package manifest

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func aliasing(value string, times int) string {
	return second + "value: &a " + value + "\ncopies: [" + strings.Repeat("*a,", times) + "]\n"
}

func TestAliasesWithinTheLimitAreExpanded(t *testing.T) {
	objects, err := Parse([]byte(second + "labels: &labels {app: db}\nselector: {<<: *labels, tier: data}\n---\n" + aliasing(strings.Repeat("x", 1000), 1000)))
	require.NoError(t, err)
	assert.Equal(t, map[string]any{"app": "db", "tier": "data"}, objects[0].Object["selector"])
	assert.Len(t, objects[1].Object["copies"], 1000)
}

func TestAliasesBeyondTheLimitAreRefused(t *testing.T) {
	long, nested := strings.Repeat("x", 1<<20), second+"a0: &a0 []\n"
	for i := range 70 {
		nested += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i)
	}
	for name, content := range map[string]string{
		"a long string":       aliasing(long, 5000),
		"binary":              aliasing("!!binary "+long, 5000),
		"merged":              second + "value: &a {key: " + long + "}\ncopies: [" + strings.Repeat("{<<: *a},", 5000) + "]",
		"nested":              nested,
		"over many documents": strings.Repeat(aliasing(long[:1000], 1000)+"---\n", 10),
	} {
		_, err := Parse([]byte(content))
		assert.ErrorContains(t, err, "aliases expand to more than the limit of 4 MiB", name)
	}
	_, err := Parse([]byte(second + "value: &a [*a]"))
	assert.ErrorContains(t, err, "contains itself")
}
