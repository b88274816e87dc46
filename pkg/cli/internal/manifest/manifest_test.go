package manifest

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
)

const (
	first      = "apiVersion: v1\nkind: A\nspec:\n  size: 9007199254740993\n  script: |\n    é\n    ---\n"
	second     = "apiVersion: v1\nkind: B\n"
	clean      = first + "---\n" + second
	firstJSON  = `{"apiVersion":"v1","kind":"A","spec":{"size":9007199254740993,"script":"\u00e9\n---\n"}}`
	secondJSON = "{\n\t\"apiVersion\": \"v1\",\n\t\"kind\": \"B\"\n}"
)

func TestParseReadsFilesAsPeopleSaveThem(t *testing.T) {
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	require.NoError(t, err)
	for name, content := range map[string]string{
		"clean":                        clean,
		"CRLF":                         strings.ReplaceAll(clean, "\n", "\r\n"),
		"byte-order mark":              "\ufeff" + clean,
		"joined files with marks":      "\ufeff" + first + "\ufeff---\n" + second,
		"UTF-16":                       utf16,
		"comments and empty documents": "# top\n---\n---\n" + first + "--- # next\n# nothing\n---\n{}\n---\n" + second + "...\n",
		"JSON values in a row":         firstJSON + "\n" + secondJSON,
		"JSON array with a mark":       "\ufeff[" + firstJSON + "," + secondJSON + "]",
		"List":                         "apiVersion: v1\nkind: List\nitems:\n- " + firstJSON + "\n- {apiVersion: v1, kind: B}\n",
		"JSON between separators":      firstJSON + "\n---\n" + second,
	} {
		t.Run(name, func(t *testing.T) {
			objects, err := Parse([]byte(content))
			require.NoError(t, err)
			require.Len(t, objects, 2)
			assert.Equal(t, map[string]any{"size": int64(9007199254740993), "script": "é\n---\n"}, objects[0].Object["spec"])
			assert.Equal(t, "B", objects[1].GetKind())
		})
	}
}

func TestParseNamesTheCause(t *testing.T) {
	for content, cause := range map[string]string{
		clean + "spec:\n\tsize: 1\n":     "line 12 is indented with a tab",
		"```yaml\n" + clean:              "line 1 is a Markdown fence",
		"kind:\u00a0A\nspec:\n  a: b\n":  "line 1 has a no-break space",
		first + second:                   `"apiVersion" appears twice`,
		second + "# caf\xe9\n":           "line 3 is not UTF-8",
		second + "---\nname: x\n":        "document 2: a Kubernetes object needs both apiVersion and kind",
		"just words":                     "document 1: expected a Kubernetes object",
		"kind: List\nitems: [{kind: A}]": "document 1: item 1:",
	} {
		_, err := Parse([]byte(content))
		assert.ErrorContains(t, err, cause)
	}
}

type endless struct{}

func (endless) Read(buffer []byte) (int, error) { return len(buffer), nil }

func TestReadStopsAtTheLimit(t *testing.T) {
	content, err := Read("-", strings.NewReader(strings.Repeat("#", MaxSize)))
	require.NoError(t, err)
	assert.Len(t, content, MaxSize)

	_, err = Read("-", endless{})
	assert.ErrorContains(t, err, "larger than the limit of 10 MiB")
}
