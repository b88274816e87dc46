package plugins_test

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	"github.com/stretchr/testify/require"

	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/harness"
)

// strict is the StatefulSet plugin, but stops at any config, as most plugins do at one that they refuse.
type strict struct{ unwatchable }

func (s *strict) Run(rollout *v1alpha1.Rollout, input resourceplugin.ResourceContext) (resourceplugin.ResourceResult, error) {
	return refuseConfig(s.ResourcePlugin.Run, rollout, input)
}

func (s *strict) Abort(rollout *v1alpha1.Rollout, input resourceplugin.ResourceContext) (resourceplugin.ResourceResult, error) {
	return refuseConfig(s.ResourcePlugin.Abort, rollout, input)
}

func refuseConfig(method func(*v1alpha1.Rollout, resourceplugin.ResourceContext) (resourceplugin.ResourceResult, error),
	rollout *v1alpha1.Rollout, input resourceplugin.ResourceContext) (resourceplugin.ResourceResult, error) {
	if len(input.Config) > 0 {
		return resourceplugin.ResourceResult{Invalid: "this plugin takes no config"}, nil
	}
	return method(rollout, input)
}

func TestAnAbortReachesAPluginThatRefusesTheConfig(t *testing.T) {
	h := harness.New(t)
	db := h.StatefulSet("db", 2, harness.Parallel)
	ro := db.Rollout(`canary: {steps: [{setWeight: 50}, {pause: {}}]}`, through("strict"))
	db.SetImage("v2")
	ro.WaitPausedAt(1)

	ro.Patch("spec: {resourcePlugin: {config: {bogus: 1}}}")
	ro.WaitInvalid("takes no config")
	ro.Abort()
	db.WaitVersions("v1 v1")
	ro.WaitInvalid("takes no config", "aborted")
}

func TestTrafficLeavesAFailedSideWhileThePluginIsDown(t *testing.T) {
	h := harness.New(t)
	db := h.StatefulSet("db", 2, harness.Parallel)
	h.Service("stable", "db")
	h.Service("canary", "db")
	ro := db.Rollout(`canary: {stableService: stable, canaryService: canary, steps: [{setWeight: 50}, {pause: {}}]}`, through("dying"))
	db.SetImage("v2")
	ro.WaitPausedAt(1)
	h.WaitEndpoints("canary", "db-1")

	dead := filepath.Join(scratch, "dead")
	require.NoError(t, os.WriteFile(dead, nil, 0o600))
	require.NoError(t, syscall.Kill(processOf(h, "dying"), syscall.SIGKILL))
	h.SetPodState("db-1", "unready")
	h.WaitEndpoints("canary", "db-0")

	ro.Abort()
	ro.WaitPhase(harness.Degraded, "RolloutAborted", "test/dying")
	require.NoError(t, os.Remove(dead))
	db.WaitVersions("v1 v1")
}
