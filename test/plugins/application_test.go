package plugins_test

import (
	"testing"
	"time"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	"github.com/stretchr/testify/assert"

	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/harness"
)

func TestApplicationOverRPC(t *testing.T) {
	h := harness.New(t)
	db := h.Database()
	set := h.StatefulSet("db", 2, harness.Parallel, harness.WithDatabase)
	db.SetLeaders("db-1")
	ro := set.Rollout(harness.PausingAt(100), through("statefulset"),
		harness.Application(harness.ByRole, harness.CaughtUp, harness.Switchover, harness.Drain, harness.Undrain))

	catchUp := db.Lag("*:v2")
	set.SetImage("v2")
	set.WaitVersions("v2 v1")
	ro.WaitMessage("caught-up", "db-0")
	set.StaysVersions("v2 v1", 2*time.Second)
	catchUp()
	ro.WaitPausedAt(1)
	assert.Equal(t, []string{
		"POST /drain db-0:v1", "stop db-0:v1", "POST /undrain db-0:v2",
		"POST /switchover db-1:v1", "lead db-0:v2", "POST /drain db-1:v1", "stop db-1:v1", "POST /undrain db-1:v2",
	}, db.Story())

	db.Forget()
	ro.Abort()
	h.Eventually(func() error {
		return harness.Equal("the last pod has been sent after", len(db.Events("db-0:v1", "POST /undrain")) > 0, true)
	})
	assert.Equal(t, []string{
		"POST /drain db-1:v2", "stop db-1:v2", "POST /undrain db-1:v1",
		"POST /switchover db-0:v2", "lead db-1:v1", "POST /drain db-0:v2", "stop db-0:v2", "POST /undrain db-0:v1",
	}, db.Story())
}

// permitless is the StatefulSet plugin as one that was written before there were permits.
type permitless struct{ unwatchable }

func (p *permitless) Run(rollout *v1alpha1.Rollout, input resourceplugin.ResourceContext) (resourceplugin.ResourceResult, error) {
	return withoutPermit(p.ResourcePlugin.Run, rollout, input)
}

func (p *permitless) Abort(rollout *v1alpha1.Rollout, input resourceplugin.ResourceContext) (resourceplugin.ResourceResult, error) {
	return withoutPermit(p.ResourcePlugin.Abort, rollout, input)
}

func withoutPermit(method func(*v1alpha1.Rollout, resourceplugin.ResourceContext) (resourceplugin.ResourceResult, error),
	rollout *v1alpha1.Rollout, input resourceplugin.ResourceContext) (resourceplugin.ResourceResult, error) {
	if input.Goal != nil {
		input.Goal.Permit = nil
	}
	result, err := method(rollout, input)
	result.Workload.ObeysPermit, result.Proposed = false, nil
	return result, err
}

func TestApplicationIsInvalidForAPluginThatObeysNoPermit(t *testing.T) {
	h := harness.New(t)
	db := h.Database()
	set := h.StatefulSet("db", 2, harness.Parallel, harness.WithDatabase)
	ro := set.Rollout(harness.PausingAt(50), through("permitless"))
	addBlock := func() {
		ro.Patch("spec: {" + harness.Application(harness.ByRole, harness.Drain) + "}")
		ro.WaitInvalid("application", "test/permitless")
	}

	addBlock()
	set.SetImage("v2")
	set.StaysVersions("v1 v1", 2*time.Second)

	ro.Patch("spec: {resourcePlugin: {application: null}}")
	ro.WaitPausedAt(1)
	assert.Equal(t, "v1 v2", set.Versions())

	addBlock()
	ro.Abort()
	set.WaitVersions("v1 v1")
	assert.Empty(t, db.Calls())
}
