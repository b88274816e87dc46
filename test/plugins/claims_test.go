package plugins_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/harness"
)

func TestACopiedClaimReleasesNothing(t *testing.T) {
	h := harness.New(t)
	original := applySettings(h)
	original.WaitPhase(harness.Healthy)
	original.edit("v2")
	claim := original.WaitPausedAt(1).Annotations[api.ClaimAnnotation]

	// The first release did not name the Rollout in its claims.
	const unnamed = `{"plugin":"example/settings","apiVersion":"v1","kind":"ConfigMap","name":"settings"}`
	for i, claim := range []string{claim, unnamed} {
		name := fmt.Sprint("copy-", i)
		h.Apply(fmt.Sprintf(`
{apiVersion: v1, kind: ConfigMap, metadata: {name: %[1]s}}
---
apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata: {name: %[1]s, annotations: {%s: '%s'}, finalizers: [%s]}
spec: {strategy: {canary: {}}, resourcePlugin: {name: example/settings, workloadRef: {apiVersion: v1, kind: ConfigMap, name: %[1]s}}}`[1:],
			name, api.ClaimAnnotation, claim, api.Finalizer))
		h.Rollout(name).WaitPhase(harness.Healthy)
		h.Rollout(name).Delete()
		assert.Equal(t, "v1", original.saved(), "Terminate removes the saved copy")
	}
}

func TestAThirdPartysAbortSurvivesTheLossOfTheStatus(t *testing.T) {
	h := harness.New(t)
	s := applySettings(h)
	s.WaitPhase(harness.Healthy)
	s.edit("v2")
	s.WaitPausedAt(1)
	s.Abort()
	s.Wait(func(live *api.Rollout) error {
		return harness.Contains("checkpoint", live.Annotations[api.CheckpointAnnotation], `"aborted":true`)
	})

	h.Kubectl("patch", "rollout", "settings", "--subresource=status", "--type=json", `--patch=[{"op":"replace","path":"/status","value":{}}]`)
	s.WaitPhase(harness.Degraded, "RolloutAborted")
	h.Eventually(func() error { return harness.Equal("units", s.units(), "v1 v1 v1 v1") })
}
