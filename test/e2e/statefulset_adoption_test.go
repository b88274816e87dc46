package e2e

import (
	"bytes"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/guarantee"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/harness"
)

func updatedOnDelete(set *appsv1.StatefulSet) {
	set.Spec.UpdateStrategy.Type = appsv1.OnDeleteStatefulSetStrategyType
}

func TestStatefulSetGetsItsOwnStrategyBack(t *testing.T) {
	t.Parallel()
	for name, strategy := range map[string]func(*appsv1.StatefulSet){
		"default": func(*appsv1.StatefulSet) {},
		"type alone": func(set *appsv1.StatefulSet) {
			set.Spec.UpdateStrategy.Type = appsv1.RollingUpdateStatefulSetStrategyType
		},
		"partition": partitionedAt(1),
		"OnDelete":  updatedOnDelete,
	} {
		t.Run(name, func(t *testing.T) {
			h := harness.New(t)
			db := h.StatefulSet("db", 1, strategy, harness.WithClaims)
			before := db.StatefulSet()
			rollout := db.Rollout(withoutSteps)
			assert.Equal(t, closedPartition, partitionOf(db))
			db.SetImage("v2")
			rollout.WaitPhase(harness.Healthy)

			rollout.Delete()
			after := db.StatefulSet()
			assert.Equal(t, before.Spec.UpdateStrategy, after.Spec.UpdateStrategy)
			assert.Empty(t, after.Annotations)
			assert.Empty(t, after.Labels)
			assert.Empty(t, after.OwnerReferences)
			assert.Equal(t, "v2", db.Versions())
			assert.Equal(t, map[string]int{"db-0": 1}, db.Restarts())
		})
	}
}

func TestStatefulSetStaysHeldIfItsRolloutIsDeletedMidUpdate(t *testing.T) {
	h := harness.New(t)
	db := h.StatefulSet("db", 2, harness.Parallel)
	rollout := harness.PausedCanary(db, 50)
	rollout.Delete()
	rollout.WaitEvent("HoldLeftOn", `"db"`, `"partition":0`)
	assert.Equal(t, closedPartition, partitionOf(db))
	db.StaysVersions("v1 v2", stillFor)

	rollout = db.NewRollout(harness.PausingAt(50))
	rollout.WaitPausedAt(1)
	rollout.Promote()
	rollout.WaitPhase(harness.Healthy)
	rollout.Delete()
	assert.Equal(t, 0, partitionOf(db))
	assert.Equal(t, map[string]int{"db-0": 1, "db-1": 1}, db.Restarts())
}

func TestStatefulSetAdoptedWithAnUpdateBehindItsPartition(t *testing.T) {
	h := harness.New(t)
	db := h.StatefulSet("db", 3, harness.Parallel, partitionedAt(2))
	db.SetImage("v2")
	db.WaitVersions("v1 v1 v2")

	rollout := db.NewRollout(harness.PausingAt(67))
	assert.Equal(t, guarantee.Revision(h.Pod("db-0")), rollout.WaitPausedAt(1).Status.StableRS)
	assert.Equal(t, map[string]int{"db-1": 1, "db-2": 1}, db.Restarts())
	rollout.Abort()
	db.WaitVersions("v1 v1 v1")
}

func TestStatefulSetAdoptedWithAStaleCurrentRevision(t *testing.T) {
	h := harness.New(t)
	db := h.StatefulSet("db", 2, harness.Parallel, updatedOnDelete)
	db.SetImage("v2")
	h.Eventually(func() error { return harness.Equal("observed", db.StatefulSet().Status.ObservedGeneration, 2) })
	h.DeletePod("db-0")
	h.DeletePod("db-1")
	db.WaitVersions("v2 v2")
	db.SetImage("v3")

	rollout := db.NewRollout(harness.PausingAt(50))
	rollout.WaitPausedAt(1)
	assert.Equal(t, "v2 v3", db.Versions())
	recreatePod(h, "db-0", "v2")
	rollout.Abort()
	db.WaitVersions("v2 v2")
}

func TestStatefulSetThatWasNeverHealthyTakesItsFixWithoutSteps(t *testing.T) {
	underBothPolicies(t, func(t *testing.T, h *harness.H, policy func(*appsv1.StatefulSet)) {
		db := h.StatefulSet("db", 2, policy, startingOn("crashloop"))
		rollout := db.NewRollout(harness.PausingAt(50))
		rollout.WaitPhase(harness.Progressing, "db-0", "CrashLoopBackOff")
		db.SetImage("v2")
		rollout.WaitPhase(harness.Healthy)
		assert.Equal(t, "v2 v2", db.Versions())
	})
}

func TestStatefulSetRevisionMintedByAnUpgradeIsNoUpdate(t *testing.T) {
	h := harness.New(t)
	db := h.StatefulSet("db", 1, partitionedAt(1))
	revisions := h.Kube.AppsV1().ControllerRevisions(h.Namespace)
	minted, err := revisions.Get(h.Ctx, h.Pod("db-0").Labels[appsv1.ControllerRevisionHashLabelKey], metav1.GetOptions{})
	require.NoError(t, err)
	minted.ResourceVersion = ""
	waitUpdateRevision := func(name string) {
		pokes := 0
		h.Eventually(func() error {
			// The StatefulSet controller does not watch revisions.
			pokes++
			db.Patch(fmt.Sprintf("metadata: {annotations: {poke: %s-%d}}", name, pokes))
			return harness.Equal("update revision", db.StatefulSet().Status.UpdateRevision, name)
		})
	}

	// First the set is put on the revision that Kubernetes 1.33 would have stored.
	old := minted.DeepCopy()
	old.Name, old.Revision = "db-old", 2
	old.Data.Raw = bytes.Replace(old.Data.Raw, []byte(`"metadata":{`), []byte(`"metadata":{"creationTimestamp":null,`), 1)
	_, err = revisions.Create(h.Ctx, old, metav1.CreateOptions{})
	require.NoError(t, err)
	require.NoError(t, revisions.Delete(h.Ctx, minted.Name, metav1.DeleteOptions{}))
	h.Patch(corev1.SchemeGroupVersion.WithResource("pods"), "db-0", "metadata: {labels: {controller-revision-hash: db-old}}")
	waitUpdateRevision(old.Name)
	rollout := db.Rollout(harness.PausingAt(100))

	minted.Revision = 3
	_, err = revisions.Create(h.Ctx, minted, metav1.CreateOptions{})
	require.NoError(t, err)
	waitUpdateRevision(minted.Name)
	db.StaysVersions("v1", stillFor)
	assert.Equal(t, "old", rollout.WaitPhase(harness.Healthy).Status.CurrentPodHash)
	assert.Empty(t, db.Restarts())
}

func TestStatefulSetCreatedAgainIsAdoptedAfresh(t *testing.T) {
	h := harness.New(t)
	db := h.StatefulSet("db", 1)
	rollout := harness.PausedCanary(db, 100)
	h.Kubectl("delete", "statefulset", "db", "--cascade=foreground")
	rollout.WaitInvalid(`StatefulSet "db" was not found`)

	h.StatefulSet("db", 1, startingOn("v3"))
	db.Patch("metadata: {labels: {again: 'yes'}}")
	status := rollout.WaitPhase(harness.Healthy).Status
	assert.Equal(t, guarantee.Revision(h.Pod("db-0")), status.StableRS)
	assert.Equal(t, "v3", db.Versions())
}

func TestStatefulSetOrphanedAndCreatedAgainKeepsItsPods(t *testing.T) {
	h := harness.New(t)
	db := h.StatefulSet("db", 2, harness.Parallel)
	rollout := db.Rollout(harness.PausingAt(50))
	pods := db.Pods()
	h.Kubectl("delete", "statefulset", "db", "--cascade=orphan")
	h.StatefulSet("db", 2)
	uid := string(db.StatefulSet().UID)
	rollout.Wait(func(live *api.Rollout) error { return harness.Equal("adopted", live.PluginStatus.WorkloadUID, uid) })
	rollout.WaitPhase(harness.Healthy)

	db.SetImage("v2")
	rollout.WaitPausedAt(1)
	assert.Equal(t, "v1 v2", db.Versions())
	assert.Equal(t, pods[0].UID, h.Pod("db-0").UID)
}

func TestStatefulSetIsLetGoWhenTheRolloutNamesAnother(t *testing.T) {
	h := harness.New(t)
	db, cache := h.StatefulSet("db", 1), h.StatefulSet("cache", 1, startingOn("v7"))
	rollout := db.Rollout(harness.PausingAt(100))
	rollout.Patch("spec: {resourcePlugin: {workloadRef: {name: cache}}}")
	waitPartition(h, db, 0)
	waitPartition(h, cache, closedPartition)
	cache.WaitVersions("v7")
	assert.Equal(t, guarantee.Revision(h.Pod("cache-0")), rollout.WaitPhase(harness.Healthy).Status.StableRS)
	assert.Empty(t, db.Restarts())
	assert.Empty(t, cache.Restarts())
}
