package hazards

import (
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/guarantee"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/harness"
)

const madeSpec = `
replicas: 2
resourcePlugin: {name: statefulset, config: {podManagementPolicy: Parallel}}
selector: {matchLabels: {app: made}}
template: {metadata: {labels: {app: made}}, spec: {containers: [{name: app, image: "app:v1"}]}}`

func TestATypoInAReferenceDeletesNoWorkload(t *testing.T) {
	h := harness.New(t)
	rollout := h.NewRollout("made", madeSpec, "strategy: {"+harness.PausingAt(50)+"}")
	rollout.WaitPhase(harness.Healthy)
	made := h.Workload("StatefulSet", "made")

	rollout.Patch(`spec: {template: null, selector: null, replicas: null,
  resourcePlugin: {config: null, workloadRef: {apiVersion: apps/v1, kind: StatefulSet, name: mdae}}}`)
	rollout.WaitInvalid(`"mdae" was not found`)
	made.StaysVersions("v1 v1", quiet)
	rollout.Patch("spec: {resourcePlugin: {workloadRef: {name: made}}}")
	rollout.WaitPhase(harness.Healthy)
	assert.Empty(t, made.Restarts())
}

func TestDeletingARolloutWithATypoKeepsTheWorkloadThatItMade(t *testing.T) {
	h := harness.New(t)
	rollout := h.NewRollout("made", madeSpec, "strategy: {"+harness.PausingAt(50)+"}")
	rollout.WaitPhase(harness.Healthy)
	rollout.Patch(`spec: {template: null, selector: null, replicas: null,
  resourcePlugin: {config: null, workloadRef: {apiVersion: apps/v1, kind: StatefulSet, name: mdae}}}`)
	rollout.WaitInvalid(`"mdae" was not found`)
	rollout.Delete()
	made := h.Workload("StatefulSet", "made")
	made.StaysVersions("v1 v1", quiet)
	assert.Empty(t, made.StatefulSet().OwnerReferences)
}

func TestAWorkloadStaysHeldUntilTheNextCanBeTakenOn(t *testing.T) {
	h := harness.New(t)
	db, other := h.StatefulSet("db", 2, harness.Parallel), h.StatefulSet("other", 1)
	other.Rollout(harness.PausingAt(50))
	rollout := db.Rollout(harness.PausingAt(50))
	for _, c := range []struct{ name, version, message string }{{"missing", "v2", "was not found"}, {"other", "v3", "already managed"}} {
		rollout.Patch("spec: {resourcePlugin: {workloadRef: {name: " + c.name + "}}}")
		rollout.WaitInvalid(c.message)
		db.SetImage(c.version)
		db.StaysVersions("v1 v1", quiet)
	}
	rollout.Patch("spec: {resourcePlugin: {workloadRef: {name: db}}}")
	rollout.WaitPausedAt(1)
	assert.Equal(t, "v1 v3", db.Versions())
	assert.Equal(t, "other", other.StatefulSet().Annotations[api.RolloutAnnotation])

	rollout.Patch("spec: {resourcePlugin: {workloadRef: {name: missing}}}")
	rollout.WaitInvalid("was not found")
	rollout.Abort()
	db.WaitVersions("v1 v1")
}

func TestAServiceFollowsASelectorThatChangesWithTheTemplate(t *testing.T) {
	h := harness.New(t)
	db := h.StatefulSet("db", 2, harness.Parallel)
	db.Patch("spec: {template: {metadata: {labels: {release: one}}}}")
	h.Eventually(func() error {
		return harness.Equal("label", h.Kubectl("get", "pods", "-l", "release=one", "-o", "name"), "pod/db-0\npod/db-1\n")
	})
	db.WaitVersions("v1 v1")
	h.Service("stable", "db")
	services := corev1.SchemeGroupVersion.WithResource("services")
	h.Patch(services, "stable", "spec: {selector: {release: one}}")
	rollout := db.Rollout("canary: {stableService: stable, steps: [{setWeight: 50}, {pause: {}}]}")

	h.Exempt(guarantee.Served, "the test's own edit of the selector empties the Service")
	db.Patch("spec: {template: {metadata: {labels: {release: two}}}}")
	h.Patch(services, "stable", "spec: {selector: {release: two}}")
	rollout.WaitPausedAt(1)
	h.WaitEndpoints("stable", "db-1")
	rollout.WaitEvent("ServiceSelectorChanged", `Service "stable"`)
}
