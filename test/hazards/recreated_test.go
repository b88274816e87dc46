package hazards

import (
	"errors"
	"slices"
	"testing"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/guarantee"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/harness"
)

var rolloutResource = v1alpha1.RolloutGVR

func withoutHistory(set *appsv1.StatefulSet) { set.Spec.RevisionHistoryLimit = new(int32(0)) }

func waitForWorkloadUID(rollout *harness.Rollout, db *harness.Workload) {
	uid := string(db.StatefulSet().UID)
	rollout.Wait(func(live *api.Rollout) error { return harness.Equal("workload", live.PluginStatus.WorkloadUID, uid) })
}

func TestAnAbortSurvivesASetCreatedAgainFromItsManifest(t *testing.T) {
	h := harness.New(t)
	db := h.StatefulSet("db", 2, harness.Parallel, harness.WithClaims)
	rollout := harness.PausedCanary(db, 50)
	rollout.Abort()
	db.WaitVersions("v1 v1")

	for _, rule := range []guarantee.Rule{guarantee.Counted, guarantee.Gentle} {
		h.Exempt(rule, "a manifest has no hold, so Kubernetes takes a pod before the controller can act")
	}
	h.Kubectl("delete", "statefulset", "db", "--cascade=orphan")
	h.StatefulSet("db", 2, harness.Parallel, harness.WithClaims, func(set *appsv1.StatefulSet) {
		set.Spec.Template.Spec.Containers[0].Image = "app:v2"
		set.Spec.VolumeClaimTemplates[0].Spec.Resources.Requests[corev1.ResourceStorage] = resource.MustParse("2Gi")
	})
	waitForWorkloadUID(rollout, db)
	waitRolledBack(rollout, db, "v1 v1")
}

func TestAPendingApprovalSurvivesASetCreatedAgainFromACopy(t *testing.T) {
	h := harness.New(t)
	db := h.StatefulSet("db", 2, harness.Parallel, withoutHistory)
	rollout := harness.PausedCanary(db, 100)
	set := db.StatefulSet()
	h.Kubectl("delete", "statefulset", "db", "--cascade=orphan")
	set.ResourceVersion, set.UID = "", ""
	_, err := h.Kube.AppsV1().StatefulSets(h.Namespace).Create(h.Ctx, set, metav1.CreateOptions{})
	require.NoError(t, err)

	waitForWorkloadUID(rollout, db)
	rollout.WaitPausedAt(1)
	assert.Equal(t, map[string]int{"db-0": 1, "db-1": 1}, db.Restarts())
	rollout.Abort()
	waitRolledBack(rollout, db, "v1 v1")
}

func TestAnUpdateSurvivesARolloutCreatedAgain(t *testing.T) {
	h := harness.New(t)
	db := h.StatefulSet("db", 2, harness.Parallel, withoutHistory)
	steps := harness.PausingAt(50, 100)
	rollout := db.Rollout(steps)
	db.SetImage("v2")
	rollout.WaitPausedAt(1)
	rollout.Promote()
	rollout.WaitPausedAt(3)

	rollout.Delete()
	db.NewRollout(steps).WaitPausedAt(3)
	assert.Equal(t, map[string]int{"db-0": 1, "db-1": 1}, db.Restarts())

	rollout.Abort()
	db.WaitVersions("v1 v1")
	rollout.Delete()
	waitRolledBack(db.NewRollout(steps), db, "v1 v1")

	rollout.PromoteFull()
	rollout.WaitPhase(harness.Healthy)
	rollout.Delete()
	assert.NotContains(t, db.StatefulSet().Annotations, api.CheckpointAnnotation)
}

func TestADaemonSetsAbortSurvivesARolloutCreatedAgain(t *testing.T) {
	h := harness.New(t)
	agent := h.DaemonSet("agent", 2, func(set *appsv1.DaemonSet) {
		set.Spec.Template.Annotations = map[string]string{"kubelet.test/termination": "1s"}
	})
	rollout := harness.PausedCanary(agent, 50)
	rollout.Abort()
	agent.WaitVersions("v1 v1")
	rollout.Delete()
	waitRolledBack(agent.NewRollout(harness.PausingAt(50)), agent, "v1 v1")
}

func TestAnUpdateFinishedByHandIsNotRolledBackByALaterRollout(t *testing.T) {
	h := harness.New(t)
	db := h.StatefulSet("db", 2, harness.Parallel)
	rollout := harness.PausedCanary(db, 50)
	rollout.Abort()
	db.WaitVersions("v1 v1")
	rollout.Delete()
	db.Patch("spec: {updateStrategy: {rollingUpdate: {partition: 0}}}")
	db.WaitVersions("v2 v2")

	db.NewRollout(harness.PausingAt(50)).WaitPhase(harness.Paused, "RolloutRecreated")
	db.StaysVersions("v2 v2", quiet)
}

// restore copies a namespace's workloads and Rollouts into another as a backup tool does: with new UIDs, and without
// statuses, owners or pods.
func restore(from, to *harness.H) {
	for _, kind := range []schema.GroupVersionResource{
		appsv1.SchemeGroupVersion.WithResource("controllerrevisions"), appsv1.SchemeGroupVersion.WithResource("statefulsets"), rolloutResource,
	} {
		list, err := from.Resource(kind).List(from.Ctx, metav1.ListOptions{})
		require.NoError(to.T, err)
		for _, object := range list.Items {
			delete(object.Object, "status")
			for _, field := range []string{"uid", "resourceVersion", "namespace", "ownerReferences", "managedFields"} {
				unstructured.RemoveNestedField(object.Object, "metadata", field)
			}
			_, err := to.Resource(kind).Create(to.Ctx, &object, metav1.CreateOptions{})
			require.NoError(to.T, err)
		}
	}
}

func TestUpdatesSurviveARestoredNamespace(t *testing.T) {
	h := harness.New(t)
	aborted, paused := h.StatefulSet("aborted", 2, harness.Parallel), h.StatefulSet("paused", 2, harness.Parallel, withoutHistory)
	harness.PausedCanary(aborted, 50).Abort()
	harness.PausedCanary(paused, 100)
	aborted.WaitVersions("v1 v1")
	made := h.NewRollout("made", madeSpec, "strategy: {"+harness.PausingAt(50)+"}")
	made.WaitPhase(harness.Healthy)
	made.SetImage("v2")
	made.WaitPausedAt(1)
	h.Eventually(func() error {
		return harness.Contains("checkpoint", h.Workload("StatefulSet", "made").StatefulSet().Annotations[api.CheckpointAnnotation], "CanaryPauseStep")
	})

	restored := harness.Serial(t)
	restored.Exempt(guarantee.Counted, "a restored StatefulSet starts its pods on the template before the controller can act")
	restore(h, restored)
	waitRolledBack(restored.Rollout("aborted"), restored.Workload("StatefulSet", "aborted"), "v1 v1")
	restored.Rollout("made").WaitPausedAt(1)
	restored.Workload("StatefulSet", "made").WaitVersions("v1 v2")
	assert.True(t, slices.ContainsFunc(restored.Workload("StatefulSet", "made").StatefulSet().OwnerReferences,
		func(owner metav1.OwnerReference) bool { return owner.UID == restored.Rollout("made").Get().UID }))
	restored.Rollout("paused").WaitPausedAt(1)
	restored.Rollout("paused").Abort()
	restored.Workload("StatefulSet", "paused").WaitVersions("v1 v1")
}

func TestASetCreatedAgainUnderAnInvalidRolloutKeepsItsStablePods(t *testing.T) {
	h := harness.New(t)
	db := h.StatefulSet("db", 2, harness.Parallel)
	rollout := harness.PausedCanary(db, 50)
	rollout.Patch("spec: {resourcePlugin: {config: {bogus: 1}}}")
	rollout.WaitInvalid("bogus")
	set := db.StatefulSet()
	h.Kubectl("delete", "statefulset", "db", "--cascade=orphan")
	set.ResourceVersion, set.UID, set.Annotations = "", "", nil
	_, err := h.Kube.AppsV1().StatefulSets(h.Namespace).Create(h.Ctx, set, metav1.CreateOptions{})
	require.NoError(t, err)
	h.Eventually(func() error {
		live := db.StatefulSet()
		return errors.Join(harness.Equal("pin", live.Status.CurrentRevision, set.Status.CurrentRevision), harness.Equal("observed", live.Status.ObservedGeneration, live.Generation))
	})
	assert.Equal(t, "db", db.StatefulSet().Annotations[api.RolloutAnnotation])

	h.DeletePod("db-0")
	h.Eventually(func() error { return harness.Equal("restarts of db-0", db.Restarts()["db-0"], 1) })
	db.WaitVersions("v1 v2")
}

func TestARolloutCreatedAgainWithAMistakeIsAborted(t *testing.T) {
	t.Parallel()
	for name, mistake := range map[string]string{
		"config":           "resourcePlugin: {config: {bogus: 1}}",
		"missing template": "strategy: {canary: {analysis: {templates: [{templateName: gone}]}}}",
	} {
		t.Run(name, func(t *testing.T) {
			h := harness.New(t)
			db := h.StatefulSet("db", 2, harness.Parallel)
			harness.PausedCanary(db, 50).Delete()
			rollout := db.NewRollout(harness.PausingAt(50), mistake)
			rollout.WaitInvalid()
			rollout.Abort()
			db.WaitVersions("v1 v1")
			waitRolledBack(db.NewRollout(harness.PausingAt(50)), db, "v1 v1")
		})
	}
}

func TestAnAbortSurvivesBothObjectsCreatedAgain(t *testing.T) {
	h := harness.New(t)
	db := h.StatefulSet("db", 2, harness.Parallel)
	rollout := harness.PausedCanary(db, 50)
	rollout.Abort()
	db.WaitVersions("v1 v1")
	rollout.Delete()
	h.Kubectl("delete", "statefulset", "db", "--cascade=orphan")
	h.StatefulSet("db", 2, harness.Parallel, func(set *appsv1.StatefulSet) {
		set.Spec.Template.Spec.Containers[0].Image = "app:v2"
		set.Spec.UpdateStrategy.Type = appsv1.OnDeleteStatefulSetStrategyType
	})
	waitRolledBack(db.NewRollout(harness.PausingAt(50)), db, "v1 v1")
}
