package install

import (
	"slices"
	"testing"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	discoveryv1 "k8s.io/api/discovery/v1"

	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/harness"
)

func TestMovingAServiceFromAnOrdinaryRollout(t *testing.T) {
	t.Parallel()
	for name, strategy := range map[string]string{
		"canary":     "canary: {stableService: db, canaryService: db-trial}",
		"blue-green": "blueGreen: {activeService: db, previewService: db-trial}",
	} {
		t.Run(name, func(t *testing.T) {
			h := served(t)
			h.Service("db", "db")
			h.Service("db-trial", "db")
			h.NewRollout("db", podsOf("db"), "strategy: {"+strategy+"}").WaitPhase(harness.Healthy)
			selectors := func() string { return h.Kubectl("get", "services", "--output=jsonpath={.items[*].spec.selector}") }
			require.Contains(t, selectors(), v1alpha1.DefaultRolloutUniqueLabelKey)

			db := h.StatefulSet("db", 2)
			h.Kubectl("delete", "rollout", "db", "--cascade=orphan")
			h.Eventually(func() error { return harness.Equal("selectors", selectors(), `{"app":"db"} {"app":"db"}`) })
			db.Rollout(strategy)
			h.WaitEndpoints("db", "db-0", "db-1")
			h.Kubectl("delete", "replicasets", "--selector=app=db")
			waitPods(h, "db", "v1 v1")

			var serving []bool
			for _, slice := range recorded[*discoveryv1.EndpointSlice](h) {
				if slice.Labels[discoveryv1.LabelServiceName] == "db" {
					serving = append(serving, slices.ContainsFunc(slice.Endpoints, func(endpoint discoveryv1.Endpoint) bool { return *endpoint.Conditions.Ready }))
				}
			}
			require.Contains(t, serving, true)
			assert.NotContains(t, serving[slices.Index(serving, true):], false, "the Service had no ready endpoint for a moment")
		})
	}
}
