package traffic

import (
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"

	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
)

func TestAnEndpointTakesTrafficOnlyIfItIsServing(t *testing.T) {
	yes, no := new(true), new(false)
	for name, c := range map[string]struct {
		conditions discoveryv1.EndpointConditions
		want       bool
	}{
		"ready":                       {discoveryv1.EndpointConditions{Ready: yes, Serving: yes}, true},
		"no conditions":               {discoveryv1.EndpointConditions{}, true},
		"published before it's ready": {discoveryv1.EndpointConditions{Ready: yes, Serving: no}, false},
		"shutting down":               {discoveryv1.EndpointConditions{Ready: no, Serving: yes, Terminating: yes}, false},
		"published and shutting down": {discoveryv1.EndpointConditions{Ready: yes, Serving: yes, Terminating: yes}, false},
	} {
		slice := discoveryv1.EndpointSlice{Endpoints: []discoveryv1.Endpoint{{Conditions: c.conditions, TargetRef: &corev1.ObjectReference{Name: "db-0"}}}}
		assert.Equal(t, c.want, serves(slice, resourceplugin.Group{Units: []string{"db-0"}}), name)
	}
}
