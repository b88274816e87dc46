package plugins_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/harness"
)

func TestCanaryOverRPC(t *testing.T) {
	h := harness.New(t)
	db := h.StatefulSet("db", 3, harness.WithClaims)
	strategy := db.StatefulSet().Spec.UpdateStrategy
	ro := db.Rollout(`canary: {steps: [{setWeight: 34}, {pause: {}}, {setWeight: 100}, {pause: {}}]}`, through("statefulset"))

	db.SetImage("v2")
	ro.WaitPausedAt(1)
	assert.Equal(t, "v1 v1 v2", db.Versions())
	ro.Promote()
	ro.WaitPausedAt(3)
	assert.Equal(t, "v2 v2 v2", db.Versions())

	ro.Abort()
	db.WaitVersions("v1 v1 v1")
	ro.WaitPhase(harness.Degraded)
	assert.Equal(t, "app:v2", db.StatefulSet().Spec.Template.Spec.Containers[0].Image)

	ro.Retry()
	ro.WaitPausedAt(1)
	ro.PromoteFull()
	ro.WaitPhase(harness.Healthy)
	assert.Equal(t, "v2 v2 v2", db.Versions())

	ro.Delete()
	released := db.StatefulSet()
	assert.NotContains(t, released.Labels, api.ManagedLabel)
	assert.Equal(t, strategy, released.Spec.UpdateStrategy)
}

func TestBlueGreenOverRPC(t *testing.T) {
	h := harness.New(t)
	db := h.StatefulSet("db", 2, harness.Parallel)
	h.Service("active", "db")
	h.Service("preview", "db")
	ro := db.Rollout(`blueGreen: {activeService: active, previewService: preview, autoPromotionEnabled: false, scaleDownDelaySeconds: 0}`,
		through("statefulset"))
	h.WaitEndpoints("active", "db-0", "db-1")
	h.MustServe("active")

	db.SetImage("v2")
	ro.WaitPhase(harness.Paused)
	h.WaitEndpoints("active", "db-0")
	h.WaitEndpoints("preview", "db-1")
	ro.Promote()
	ro.WaitPhase(harness.Healthy)
	db.WaitVersions("v2 v2")
	h.WaitEndpoints("active", "db-0", "db-1")
}

func TestATemplateKeepsItsValuesOverRPC(t *testing.T) {
	h := harness.New(t)
	ro := h.NewRollout("db", through("statefulset"), `
replicas: 2
selector: {matchLabels: {app: db}}
template:
  metadata: {labels: {app: db}}
  spec:
    terminationGracePeriodSeconds: 0
    containers: [{name: app, image: "app:v1", resources: {limits: {cpu: 250m}}}]
resourcePlugin:
  config:
    volumeClaimTemplates:
    - metadata: {name: data}
      spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 3Gi}}}
strategy: {canary: {steps: [{setWeight: 50}, {pause: {}}]}}
`)
	ro.WaitPhase(harness.Healthy)
	db := h.Workload("StatefulSet", "db")
	spec := db.StatefulSet().Spec
	assert.Equal(t, new(int64(0)), spec.Template.Spec.TerminationGracePeriodSeconds)
	assert.Equal(t, "250m", new(spec.Template.Spec.Containers[0].Resources.Limits[corev1.ResourceCPU]).String())
	assert.Equal(t, "3Gi", spec.VolumeClaimTemplates[0].Spec.Resources.Requests.Storage().String())

	ro.SetImage("v2")
	ro.WaitPausedAt(1)
	assert.Equal(t, "v1 v2", db.Versions())
}
