package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/harness"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/kubelet"
)

func TestStatefulSetAbortRestoresTheWholeTemplate(t *testing.T) {
	h := harness.New(t)
	db := h.StatefulSet("db", 3, harness.WithClaims, func(set *appsv1.StatefulSet) {
		set.Spec.Template.Spec.Volumes = []corev1.Volume{{Name: "scratch", VolumeSource: corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}}}
	})
	rollout := db.Rollout(harness.PausingAt(67))
	before := h.Pod("db-2").Spec
	db.Patch(`spec: {template: {spec: {volumes: [{name: scratch, configMap: {name: settings}}, {name: extra, emptyDir: {}}],
  containers: [{name: app, image: "app:v2", volumeMounts: [{name: extra, mountPath: /extra}]}]}}}`)
	rollout.WaitPausedAt(1)
	template := db.StatefulSet().Spec.Template

	rollout.Abort()
	db.WaitVersions("v1 v1 v1")
	rollout.WaitPhase(harness.Degraded, "RolloutAborted")
	after := h.Pod("db-2").Spec
	assert.Equal(t, before.Volumes[:2], after.Volumes[:2])
	assert.Len(t, after.Volumes, len(before.Volumes))
	assert.Len(t, after.Containers[0].VolumeMounts, len(before.Containers[0].VolumeMounts))
	assert.Equal(t, template, db.StatefulSet().Spec.Template)
	assert.Equal(t, map[string]int{"db-1": 2, "db-2": 2}, db.Restarts())
}

func TestStatefulSetAbortAtFullWeight(t *testing.T) {
	underBothPolicies(t, func(t *testing.T, h *harness.H, policy func(*appsv1.StatefulSet)) {
		db := h.StatefulSet("db", 2, policy)
		rollout := harness.PausedCanary(db, 100)
		set := db.StatefulSet()
		assert.Equal(t, set.Status.UpdateRevision, set.Status.CurrentRevision, "Kubernetes takes the update for finished")

		rollout.Abort()
		db.WaitVersions("v1 v1")
		assert.Equal(t, map[string]int{"db-0": 2, "db-1": 2}, db.Restarts())
		recreatePod(h, "db-0", "v1")
	})
}

func TestStatefulSetAbortWithOneReplicaAndNoHistory(t *testing.T) {
	h := harness.New(t)
	db := h.StatefulSet("db", 1, func(set *appsv1.StatefulSet) { set.Spec.RevisionHistoryLimit = new(int32) })
	rollout := harness.PausedCanary(db, 10)
	assert.Equal(t, "v2", db.Versions())
	h.Eventually(func() error {
		own, err := h.Kube.AppsV1().ControllerRevisions(h.Namespace).List(h.Ctx, metav1.ListOptions{LabelSelector: "app=db"})
		if err != nil {
			return err
		}
		return harness.Equal("revisions that the set has kept", len(own.Items), 1)
	})

	rollout.Abort()
	db.WaitVersions("v1")
	rollout.Retry()
	rollout.WaitPausedAt(1)
	assert.Equal(t, "v2", db.Versions())
}

func TestStatefulSetAbortReplacesPodsThatAreNotReady(t *testing.T) {
	underBothPolicies(t, func(t *testing.T, h *harness.H, policy func(*appsv1.StatefulSet)) {
		db := h.StatefulSet("db", 3, policy)
		rollout := db.Rollout(harness.PausingAt(67))
		db.SetImage("nonexistent")
		rollout.WaitMessage("db-2", "ImagePullBackOff")
		rollout.Abort()
		db.WaitVersions("v1 v1 v1")
		assert.Equal(t, map[string]int{"db-2": 2}, db.Restarts())

		db.SetImage("v3")
		rollout.WaitPausedAt(1)
		h.SetPodState("db-1", kubelet.Unready)
		h.SetPodState("db-2", kubelet.Unready)
		rollout.Abort()
		db.WaitVersions("v1 v1 v1")
	})
}

func TestStatefulSetAbortStopsIfTheStableRevisionFails(t *testing.T) {
	h := harness.New(t)
	db := h.StatefulSet("db", 3, harness.Parallel)
	rollout := harness.PausedCanary(db, 67)
	h.SetPodState("db-0", kubelet.Unready)
	rollout.Pause()
	rollout.Abort()
	rollout.WaitPhase(harness.Degraded, "waiting for pod db-0")
	db.StaysVersions("v1! v2 v2", stillFor)

	h.SetPodState("db-0", kubelet.Healthy)
	db.WaitVersions("v1 v1 v1")
}

func TestStatefulSetHoldOnAbortNeverDowngrades(t *testing.T) {
	h := harness.New(t)
	db := h.StatefulSet("db", 3, harness.Parallel)
	rollout := db.Rollout(harness.PausingAt(34, 67), holdOnAbort)
	db.SetImage("v2")
	rollout.WaitPausedAt(1)
	rollout.Promote()
	rollout.WaitPausedAt(3)

	rollout.Abort()
	rollout.WaitPhase(harness.Degraded, "2 of 3 pods stay off the stable revision")
	db.StaysVersions("v1 v2 v2", stillFor)
	recreatePod(h, "db-1", "v2")
	db.WaitVersions("v1 v2 v2")

	// Kubernetes takes db-2 at once. Until the partition is at that pod, it could come back on v2, or db-1 go too.
	letGo := h.Linger("db-2")
	db.SetImage("v3")
	rollout.WaitMessage()
	waitPartition(h, db, 2)
	letGo()
	rollout.WaitPausedAt(1)
	assert.Equal(t, "v1 v3 v3", db.Versions())
	assert.Equal(t, map[string]int{"db-1": 3, "db-2": 2}, db.Restarts())

	db.SetImage("v1")
	rollout.WaitPhase(harness.Healthy)
	assert.Equal(t, "v1 v1 v1", db.Versions())
}

func TestStatefulSetHoldBrakesARollback(t *testing.T) {
	h := harness.New(t)
	db := h.StatefulSet("db", 3, harness.Parallel)
	rollout := harness.PausedCanary(db, 67)
	// This keeps the rollback at its first pod until the update is one-way.
	letGo := h.Linger("db-2")
	rollout.Abort()
	db.WaitVersions("v1 v2 v2!")

	rollout.Patch("spec: {" + holdOnAbort + "}")
	rollout.WaitMessage("1 of 3 pods stay off the stable revision")
	letGo()
	db.WaitVersions("v1 v2 v2")
	db.StaysVersions("v1 v2 v2", stillFor)
	recreatePod(h, "db-1", "v2")
	db.WaitVersions("v1 v2 v2")

	rollout.Patch("spec: {resourcePlugin: {config: {onAbort: rollback}}}")
	db.WaitVersions("v1 v1 v1")
}
