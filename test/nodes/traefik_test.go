//go:build linux

package nodes

import (
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/stretchr/testify/require"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/manifests"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/cluster"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/harness"
)

// Traefik routes nothing until it can list all of these.
var traefikKinds = []string{
	"IngressRoute", "IngressRouteTCP", "IngressRouteUDP", "Middleware", "MiddlewareTCP",
	"ServersTransport", "ServersTransportTCP", "TLSOption", "TLSStore", "TraefikService",
}

const schemalessKind = `
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: %[2]s.traefik.io}
spec:
  group: traefik.io
  scope: Namespaced
  names: {kind: %[1]s, plural: %[2]s}
  versions:
    - {name: v1alpha1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}
`

func installTraefikKinds(ctx context.Context, c *cluster.Cluster) error {
	var text []byte
	for _, kind := range traefikKinds {
		text = fmt.Appendf(text, schemalessKind, kind, strings.ToLower(kind)+"s")
	}
	kinds, err := manifests.Parse(text)
	if err != nil {
		return err
	}
	return c.Apply(ctx, "", kinds)
}

// startTraefik runs a router for the test's namespace, and returns its URL.
func startTraefik(h *harness.H) string {
	h.T.Helper()
	port, err := cluster.FreePort()
	require.NoError(h.T, err)
	address := fmt.Sprintf("127.0.0.1:%d", port)
	command := exec.Command(sandbox.Programs.Traefik, "--entrypoints.web.address="+address, "--global.checknewversion=false",
		"--providers.kubernetescrd.namespaces="+h.Namespace)
	command.Env = []string{"KUBECONFIG=" + h.Cluster.Kubeconfig}
	logFile := filepath.Join(h.T.TempDir(), "traefik.log")
	process, err := cluster.StartProcess(command, logFile)
	require.NoError(h.T, err)
	h.T.Cleanup(func() {
		process.Kill()
		if h.T.Failed() {
			h.T.Logf("log of Traefik:\n%s", cluster.Tail(logFile, 20))
		}
	})
	return "http://" + address
}
