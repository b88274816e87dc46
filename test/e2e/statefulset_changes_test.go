package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/guarantee"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/harness"
)

func TestStatefulSetSecondChangeStartsOver(t *testing.T) {
	h := harness.New(t)
	db := h.StatefulSet("db", 3)
	rollout := db.Rollout(harness.PausingAt(34, 100))
	stable := rollout.Get().Status.StableRS
	db.SetImage("v2")
	rollout.WaitPausedAt(1)

	db.SetImage("v3")
	rollout.WaitPausedAt(1)
	assert.Equal(t, "v1 v1 v3", db.Versions())
	rollout.Promote()
	rollout.WaitPausedAt(3)

	db.SetImage("v4")
	assert.Equal(t, stable, rollout.WaitPausedAt(1).Status.StableRS)
	assert.Equal(t, "v1 v1 v4", db.Versions())
}

func TestStatefulSetBrokenPodIsReplacedByARevertOrAFix(t *testing.T) {
	underBothPolicies(t, func(t *testing.T, h *harness.H, policy func(*appsv1.StatefulSet)) {
		db := h.StatefulSet("db", 3, policy)
		rollout := db.Rollout(harness.PausingAt(34))
		db.SetImage("nonexistent")
		rollout.WaitMessage("db-2", "ImagePullBackOff")
		db.SetImage("v1")
		rollout.WaitPhase(harness.Healthy)
		assert.Equal(t, "v1 v1 v1", db.Versions())

		db.SetImage("crashloop")
		rollout.WaitMessage("db-2", "CrashLoopBackOff")
		db.SetImage("v3")
		rollout.WaitPausedAt(1)
		assert.Equal(t, "v1 v1 v3", db.Versions())
	})
}

func TestStatefulSetRevertFromFullWeightTakesNoSteps(t *testing.T) {
	h := harness.New(t)
	db := h.StatefulSet("db", 2, harness.Parallel)
	rollout := harness.PausedCanary(db, 100)
	db.SetImage("v1")
	rollout.WaitPhase(harness.Healthy)
	assert.Equal(t, "v1 v1", db.Versions())
	assert.Equal(t, map[string]int{"db-0": 2, "db-1": 2}, db.Restarts())
}

func TestStatefulSetRollbackWindow(t *testing.T) {
	h := harness.New(t)
	db := h.StatefulSet("db", 1)
	rollout := db.Rollout(harness.PausingAt(100), "rollbackWindow: {revisions: 1}")
	for _, version := range []string{"v2", "v3"} {
		db.SetImage(version)
		rollout.WaitPausedAt(1)
		rollout.Promote()
		rollout.WaitPhase(harness.Healthy)
	}

	db.SetImage("v1")
	rollout.WaitPausedAt(1)
	db.SetImage("v2")
	rollout.WaitPhase(harness.Healthy)
	assert.Equal(t, "v2", db.Versions())
}

func TestStatefulSetEditedStepsStartOverWithThePodsThatHaveMoved(t *testing.T) {
	h := harness.New(t)
	db := h.StatefulSet("db", 3, harness.Parallel)
	rollout := harness.PausedCanary(db, 67)
	rollout.Patch("spec: {strategy: {" + harness.PausingAt(34, 67) + "}}")
	rollout.WaitPhase(harness.Paused, "StepsEdited")
	rollout.Promote()
	rollout.WaitPausedAt(1)
	assert.Equal(t, "v1 v2 v2", db.Versions())
	assert.Equal(t, map[string]int{"db-1": 1, "db-2": 1}, db.Restarts())
}

func TestStatefulSetCanaryFollowsScaling(t *testing.T) {
	underBothPolicies(t, func(t *testing.T, h *harness.H, policy func(*appsv1.StatefulSet)) {
		db := h.StatefulSet("db", 2, policy)
		rollout := harness.PausedCanary(db, 25)
		db.Scale(4)
		db.WaitVersions("v1 v1 v1 v2")
		db.Scale(2)
		db.WaitVersions("v1 v2")
		assert.EqualValues(t, 1, rollout.WaitPausedAt(1).Status.UpdatedReplicas)

		rollout.Abort()
		db.WaitVersions("v1 v1")
		db.Scale(3)
		db.WaitVersions("v1 v1 v1")
		assert.NotContains(t, db.Restarts(), "db-0")

		rollout.Retry()
		rollout.WaitPausedAt(1)
		rollout.Promote()
		db.Scale(4)
		rollout.WaitPhase(harness.Healthy)
		assert.Equal(t, "v2 v2 v2 v2", db.Versions())
	})
}

func TestStatefulSetScaledAndRepartitionedInOneWrite(t *testing.T) {
	h := harness.New(t)
	db := h.StatefulSet("db", 2, harness.Parallel)
	harness.PausedCanary(db, 25)
	db.Patch("spec: {replicas: 4, updateStrategy: {rollingUpdate: {partition: 3}}}")
	db.WaitVersions("v1 v1 v1 v2")
}

func TestStatefulSetChangedAtZeroReplicas(t *testing.T) {
	h := harness.New(t)
	db := h.StatefulSet("db", 0)
	rollout := harness.PausedCanary(db, 50)
	rollout.WaitEvent("StepMovesNothing")
	db.Scale(2)
	db.WaitVersions("v1 v2")
	rollout.Abort()
	db.WaitVersions("v1 v1")
}

func TestStatefulSetKubectlRolloutRestartIsAnUpdate(t *testing.T) {
	h := harness.New(t)
	db := h.StatefulSet("db", 2, harness.Parallel)
	rollout := db.Rollout(harness.PausingAt(50))
	h.Kubectl("rollout", "restart", "statefulset/db")
	rollout.WaitPausedAt(1)
	assert.Equal(t, map[string]int{"db-1": 1}, db.Restarts())
}

func TestStatefulSetManifestThatDeclaresAPartition(t *testing.T) {
	h := harness.New(t)
	manifest := func(version, strategy string) string {
		return `{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: db}, spec: {replicas: 2, ` + strategy + `selector: {matchLabels: {app: db}},
  template: {metadata: {labels: {app: db}, annotations: {kubelet.test/startup: 1s}}, spec: {containers: [{name: app, image: "app:` + version + `"}]}}}}`
	}
	const declared = "updateStrategy: {rollingUpdate: {partition: 0}}, "
	h.Apply(manifest("v1", declared))
	db := h.Workload("StatefulSet", "db")
	rollout := db.Rollout(harness.PausingAt(50))
	waitRolloutCondition(rollout, "HoldContested", corev1.ConditionTrue, "spec.updateStrategy.rollingUpdate.partition")

	h.Apply(manifest("v1", declared))
	waitPartition(h, db, closedPartition)
	h.Apply(manifest("v1", ""))
	waitPartition(h, db, closedPartition)
	h.Apply(manifest("v2", ""))
	rollout.WaitPausedAt(1)
	waitRolloutCondition(rollout, "HoldContested", corev1.ConditionFalse)
	h.Apply(manifest("v2", ""))
	assert.Equal(t, 1, partitionOf(db))
	rollout.Promote()
	rollout.WaitPhase(harness.Healthy)

	h.Exempt(guarantee.Held, "a write that lowers the partition along with the template costs a pod")
	h.Exempt(guarantee.Counted, "that pod may come back on the new revision before the first step")
	h.Apply(manifest("v3", declared))
	rollout.WaitPausedAt(1)
	assert.Equal(t, "v2 v3", db.Versions())
	waitRolloutCondition(rollout, "HoldContested", corev1.ConditionTrue)
}
