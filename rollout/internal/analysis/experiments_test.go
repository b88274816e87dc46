package analysis

import (
	"testing"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/util/yaml"
)

func TestARunningTemplateGetsItsWeightWithoutARecordOfItsService(t *testing.T) {
	var rollout v1alpha1.Rollout
	require.NoError(t, yaml.Unmarshal([]byte(`spec: {strategy: {canary: {steps: [{experiment: {templates: [
  {name: trial, weight: 20}, {name: portless, weight: 10}]}}]}}}`), &rollout))
	var experiment v1alpha1.Experiment
	require.NoError(t, yaml.Unmarshal([]byte(`
metadata: {name: db}
spec:
  templates:
  - {name: trial, service: {}, template: {spec: {containers: [{ports: [{containerPort: 80}]}]}}}
  - {name: portless, service: {}, template: {spec: {containers: [{}]}}}
status: {templateStatuses: [{name: trial, status: Running}, {name: portless, status: Running}]}`), &experiment))

	assert.Equal(t, []v1alpha1.WeightDestination{{ServiceName: "db-trial", Weight: 20}}, summariseExperiment(&rollout, &experiment).Destinations)

	rollout.Spec.Strategy.Canary.TrafficRouting = &v1alpha1.RolloutTrafficRouting{AppMesh: &v1alpha1.AppMeshTrafficRouting{}}
	assert.Empty(t, summariseExperiment(&rollout, &experiment).Destinations)
}
