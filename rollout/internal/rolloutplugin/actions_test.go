package rolloutplugin

import (
	"testing"
	"time"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	"github.com/stretchr/testify/assert"

	pluginapi "github.com/argoproj-labs/rollouts-resource-plugin/pkg/apis/resourceplugin/v1alpha1"
)

func TestAnApprovalCountsOnlyForWhatTheUserSaw(t *testing.T) {
	rollout := &v1alpha1.Rollout{Status: v1alpha1.RolloutStatus{CurrentPodHash: "v2", CurrentStepIndex: new(int32(3))}}
	for _, c := range []struct {
		action   pluginapi.RolloutAction
		revision string
		step     int32
		want     string
	}{
		{pluginapi.ActionResume, "v2", 3, `{"pauseConditions":null}`},
		{pluginapi.ActionResume, "v2", 1, ""},
		{pluginapi.ActionResume, "v1", 3, ""},
		{pluginapi.ActionPromoteFull, "v2", 1, `{"promoteFull":true}`},
		{pluginapi.ActionPromoteFull, "v1", 3, ""},
		{pluginapi.ActionRetry, "v1", 3, ""},
		{pluginapi.ActionAbort, "v1", 1, `{"abort":true}`},
	} {
		status, spec := changesFor(pluginapi.ActionRequest{Action: c.action, Revision: c.revision, StepIndex: &c.step}, rollout, time.Time{})
		assert.Equal(t, c.want, status+spec, "%+v", c)
	}
	status, _ := changesFor(pluginapi.ActionRequest{Action: pluginapi.ActionResume}, rollout, time.Time{})
	assert.NotEmpty(t, status, "a request that names no state is for the present one")
}
