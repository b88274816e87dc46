//go:build linux

package nodes

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/harness"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/nodes"
)

// deployConfigured deploys three servers that crash if their ConfigMap says "bad", and that may pull from the registry.
func deployConfigured(h *harness.H, kind string) *workload {
	h.T.Helper()
	h.Kubectl("create", "secret", "docker-registry", "registry",
		"--docker-server", nodes.RegistryAddress, "--docker-username", nodes.RegistryUser, "--docker-password", nodes.RegistryPassword)
	template, err := os.ReadFile("testdata/configured.yaml")
	require.NoError(h.T, err)
	text := strings.Replace(string(template), "KIND", kind, 1)
	if kind == "StatefulSet" {
		text += "  replicas: 3\n"
	}
	return deployText(h, kind, kind, "configured", nodes.Count, []byte(text))
}

func onBothKinds(t *testing.T, test func(*testing.T, *workload)) {
	t.Parallel()
	for _, kind := range []string{"StatefulSet", "DaemonSet"} {
		t.Run(kind, func(t *testing.T) { test(t, deployConfigured(harness.New(t), kind)) })
	}
}

func TestAbortRestoresTheConfigMapThatCrashedTheCanary(t *testing.T) {
	onBothKinds(t, func(t *testing.T, w *workload) {
		h := w.h
		rollout := w.Rollout(harness.PausingAt(34), harness.RestoresConfigMaps)
		h.WaitCopies("good")

		h.SetConfig("settings", "bad")
		w.Patch("spec: {template: {metadata: {annotations: {checksum/config: changed}}}}")
		rollout.WaitMessage("restart")
		rollout.Abort()
		h.Eventually(func() error { return harness.Contains("pods", w.Configs(), "v1:good") })
		w.waitAll("v1")

		for _, pod := range w.Pods() {
			served, err := page("http://" + pod.Status.PodIP + ":8080/").version(h.Ctx)
			require.NoError(t, err)
			assert.Equal(t, "good", served, pod.Name)
			assert.Zero(t, restartsOf(pod), pod.Name)
		}
		assert.Equal(t, "bad", h.ConfigValue("settings"))
		assert.Len(t, w.Restarts(), 1, "only the canary is replaced")
	})
}
