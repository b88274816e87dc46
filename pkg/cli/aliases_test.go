package cli

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/cli-runtime/pkg/genericiooptions"
)

func TestEveryCommandThatReadsAFileLimitsItsAliases(t *testing.T) {
	content := "value: &a " + strings.Repeat("x", 1<<20) + "\ncopies: [" + strings.Repeat("*a,", 10) + "]\n"
	file, kubeconfig := filepath.Join(t.TempDir(), "file.yaml"), filepath.Join(t.TempDir(), "kubeconfig")
	require.NoError(t, os.WriteFile(file, []byte(content), 0o600))
	server := httptest.NewServer(http.NotFoundHandler())
	defer server.Close()
	require.NoError(t, os.WriteFile(kubeconfig, []byte(`{current-context: a, contexts: [{name: a, context: {cluster: a}}], clusters: [{name: a, cluster: {server: "`+server.URL+`"}}]}`), 0o600))
	t.Setenv("KUBECONFIG", kubeconfig)
	for _, line := range []string{
		"lint -f FILE", "create -f FILE", "create -f -", "create analysisrun --from-file FILE",
		"notifications template get --config-map FILE", "notifications trigger get --secret -",
		"notifications template notify name FILE", "notifications trigger run name FILE",
	} {
		command := NewCommand(genericiooptions.IOStreams{In: strings.NewReader(content), Out: io.Discard, ErrOut: io.Discard})
		command.SetArgs(strings.Fields(strings.Replace(line, "FILE", file, 1)))
		command.SilenceErrors, command.SilenceUsage = true, true
		assert.ErrorContains(t, command.Execute(), "aliases expand to more than the limit", line)
	}
}
