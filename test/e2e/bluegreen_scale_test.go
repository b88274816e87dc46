package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/guarantee"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/harness"
)

func TestBlueGreenScaledToOneAfterTheSwitch(t *testing.T) {
	h := harness.New(t)
	db := h.StatefulSet("db", 2, harness.Parallel)
	h.Exempt(guarantee.Served, "scaling down removes the only pod of the active side")
	rollout := db.Rollout(blueGreenStrategy(h, "scaleDownDelaySeconds: 600"))
	db.SetImage("v2")
	rollout.WaitMessage("scaleDownDelaySeconds")
	h.WaitEndpoints("active", "db-1")

	db.Scale(1)
	h.WaitEndpoints("active", "db-0")
	rollout.WaitPhase(harness.Progressing)
}

func TestBlueGreenOnOneReplicaAndNone(t *testing.T) {
	h := harness.New(t)
	db := h.StatefulSet("db", 1)
	rollout := db.Rollout(blueGreenStrategy(h, "autoPromotionEnabled: false"))
	db.SetImage("v2")
	blueGreenPaused(rollout)
	assert.Equal(t, "v1", db.Versions())
	rollout.Promote()
	rollout.WaitPhase(harness.Healthy)
	blueGreenServed(h, "active", "db/v1", "", "db/v2")

	db.Scale(0)
	rollout.Wait(func(live *api.Rollout) error { return harness.Equal("replicas", live.Status.Replicas, 0) })
	rollout.WaitPhase(harness.Healthy)
}
