package versions

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/harness"
)

func TestRecreateIsHeldReportedAndRestored(t *testing.T) {
	h := harness.New(t)
	_, err := h.TryApply(`
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: db}
spec:
  replicas: 2
  updateStrategy: {type: Recreate}
  selector: {matchLabels: {app: db}}
  template: {metadata: {labels: {app: db}}, spec: {containers: [{name: app, image: "app:v1"}]}}`)
	if !recreateStrategy.exists() {
		assert.ErrorContains(t, err, "must be 'RollingUpdate' or 'OnDelete'")
		return
	}
	require.NoError(t, err)
	db := h.Workload("StatefulSet", "db")
	db.WaitVersions("v1 v1")
	rollout := db.Rollout(harness.PausingAt(50))
	rollout.WaitEvent("HoldContested", "spec.updateStrategy.type: Recreate")

	db.SetImage("v2")
	rollout.WaitPausedAt(1)
	assert.Equal(t, "v1 v2", db.Versions())
	rollout.Promote()
	rollout.WaitPhase(harness.Healthy)
	rollout.Delete()
	assert.Equal(t, appsv1.StatefulSetUpdateStrategy{Type: "Recreate"}, db.StatefulSet().Spec.UpdateStrategy)
	assert.Equal(t, map[string]int{"db-0": 1, "db-1": 1}, db.Restarts())
}

func TestRecreateIsRefusedByTheGuardEvenAtPartitionZero(t *testing.T) {
	h := harness.New(t)
	db := h.StatefulSet("db", 1)
	db.Rollout(harness.PausingAt(100))
	db.SetImage("neverready")
	db.WaitVersions("neverready!")
	require.Zero(t, *db.StatefulSet().Spec.UpdateStrategy.RollingUpdate.Partition)

	refusal := "must be 'RollingUpdate' or 'OnDelete'"
	if recreateStrategy.exists() {
		refusal = "would undo the hold while an update is pending: drop spec.updateStrategy.type"
	}
	// The API server takes a moment to load the policy.
	h.Eventually(func() error {
		output, err := h.TryKubectl("patch", "statefulset/db", "--dry-run=server", "-p", `{"spec": {"updateStrategy": {"type": "Recreate", "rollingUpdate": null}}}`)
		if err == nil {
			return fmt.Errorf("the write was accepted: %s", output)
		}
		return harness.Contains("the refusal", output, refusal)
	})
}

func TestTolerationThatComparesNumbersDecidesWhichNodesAreUpdated(t *testing.T) {
	h := harness.New(t)
	if !comparingTolerations.exists() {
		_, err := h.TryApply(`{apiVersion: v1, kind: Pod, metadata: {name: probe}, spec: {
  containers: [{name: app, image: app}], tolerations: [{key: tier, operator: Gt, value: "5"}]}}`)
		assert.ErrorContains(t, err, `Unsupported value: "Gt"`)
		return
	}
	for _, tier := range []string{"7", "10", "5"} {
		h.AddNodes(1, func(node *corev1.Node) {
			node.Spec.Taints = append(node.Spec.Taints, corev1.Taint{Key: "tier", Value: tier, Effect: corev1.TaintEffectNoSchedule})
		})
	}
	agent := h.DaemonSet("agent", 2, func(set *appsv1.DaemonSet) {
		pod := &set.Spec.Template.Spec
		pod.Tolerations = append(pod.Tolerations, corev1.Toleration{Key: "tier", Operator: "Gt", Value: "5"})
	})
	rollout := harness.PausedCanary(agent, 100)
	assert.Equal(t, "v2 v2", agent.Versions())

	rollout.Abort()
	agent.WaitVersions("v1 v1")
}
