package claim

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
)

func TestAWorkloadsIdentityIncludesItsGroup(t *testing.T) {
	set := func(apiVersion string) *api.Claim {
		return &api.Claim{WorkloadRef: resourceplugin.WorkloadRef{APIVersion: apiVersion, Kind: "StatefulSet", Name: "db"}}
	}
	assert.False(t, sameWorkload(set("apps/v1"), set("apps.kruise.io/v1")))
	assert.True(t, sameWorkload(set("apps.kruise.io/v1alpha1"), set("apps.kruise.io/v1beta1")))
}
