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

func TestCreateRefusesAFileOfAnotherNamespace(t *testing.T) {
	const file = `
{apiVersion: argoproj.io/v1alpha1, kind: Rollout, metadata: {name: first}, spec: {resourcePlugin: {name: statefulset}}}
---
{apiVersion: argoproj.io/v1alpha1, kind: Rollout, metadata: {name: second, namespace: data}, spec: {resourcePlugin: {name: statefulset}}}`
	create := func(flags ...string) (namespaces []string, _ error) {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			namespaces = append(namespaces, filepath.Base(filepath.Dir(r.URL.Path)))
			w.Header().Set("Content-Type", "application/json")
			_, _ = io.WriteString(w, `{"apiVersion": "argoproj.io/v1alpha1", "kind": "Rollout"}`)
		}))
		kubeconfig := filepath.Join(t.TempDir(), "kubeconfig")
		require.NoError(t, os.WriteFile(kubeconfig, []byte(`{current-context: a, contexts: [{name: a, context: {cluster: a, namespace: own}}],
			clusters: [{name: a, cluster: {server: "`+server.URL+`"}}]}`), 0o600))
		command := NewCommand(genericiooptions.IOStreams{In: strings.NewReader(file), Out: io.Discard, ErrOut: io.Discard})
		command.SetArgs(append([]string{"create", "-f", "-", "--kubeconfig", kubeconfig}, flags...))
		command.SilenceErrors, command.SilenceUsage = true, true
		err := command.Execute()
		server.Close()
		return namespaces, err
	}

	namespaces, err := create("-n", "metrics")
	require.ErrorContains(t, err, `nothing in the file was created: Rollout "second" is in namespace "data", which does not match --namespace=metrics`)
	assert.Empty(t, namespaces)

	namespaces, err = create("-n", "data")
	require.NoError(t, err)
	assert.Equal(t, []string{"data", "data"}, namespaces)

	namespaces, err = create()
	require.NoError(t, err)
	assert.Equal(t, []string{"own", "data"}, namespaces)
}
