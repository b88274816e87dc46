package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/cluster"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/guarantee"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/harness"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/kubelet"
)

func TestStatefulSetWeightsMoveExactlyTheirPods(t *testing.T) {
	h := harness.New(t)
	db := h.StatefulSet("db", 10, harness.Parallel)
	rollout := db.Rollout(harness.PausingAt(20, 40, 60, 80, 100))

	h.Kubectl("set", "image", "statefulset/db", "app=app:v2")
	for i, moved := range []int{2, 4, 6, 8, 10} {
		rollout.WaitPausedAt(int32(2*i + 1))
		require.Equal(t, strings.TrimSpace(strings.Repeat("v1 ", 10-moved)+strings.Repeat("v2 ", moved)), db.Versions())
		rollout.Promote()
	}
	done := rollout.WaitPhase(harness.Healthy)

	assert.Equal(t, closedPartition, partitionOf(db))
	for _, pod := range db.Pods() {
		assert.Equal(t, 1, db.Restarts()[pod.Name], pod.Name)
	}
	require.Len(t, done.PluginStatus.Moves, 5)
	for i, move := range done.PluginStatus.Moves {
		assert.Equal(t, 2*i, move.Index)
		assert.Equal(t, "statefulset", move.Name)
		assert.Equal(t, resourceplugin.PhaseSuccessful, move.Phase)
		assert.True(t, move.StartedAt != nil && move.FinishedAt != nil && !move.FinishedAt.Before(move.StartedAt), "times of %+v", move)
	}
	assert.Equal(t, "0 2 4 6 8", h.Kubectl("get", "rollout", "db", "--output=jsonpath={.status.canary.resourcePluginStatus[*].index}"))
}

func TestStatefulSetStatusAndTheReleasedCLI(t *testing.T) {
	h := harness.New(t)
	db := h.StatefulSet("db", 3, harness.WithClaims)
	rollout := db.Rollout(harness.PausingAt(34, 67))
	stable := guarantee.Revision(h.Pod("db-0"))
	assert.Contains(t, h.CLI("status", "db"), "Healthy")

	db.SetImage("v2")
	paused := rollout.WaitPausedAt(1)
	status := paused.Status
	assert.Equal(t, stable, status.StableRS)
	assert.Equal(t, guarantee.Revision(h.Pod("db-2")), status.CurrentPodHash)
	assert.NotEmpty(t, status.CurrentStepHash)
	assert.True(t, status.ControllerPause)
	assert.Equal(t, v1alpha1.PauseReasonCanaryPauseStep, status.PauseConditions[0].Reason)
	assert.Equal(t, []int32{3, 1, 3, 3, 3}, []int32{status.Replicas, status.UpdatedReplicas, status.ReadyReplicas, status.AvailableReplicas, status.HPAReplicas})
	assert.Equal(t, "app=db", status.Selector)
	assert.Equal(t, fmt.Sprint(db.StatefulSet().Generation), status.WorkloadObservedGeneration)
	assert.Equal(t, "2", paused.Annotations["rollout.argoproj.io/revision"])
	waitRolloutCondition(rollout, v1alpha1.RolloutPaused, corev1.ConditionTrue)
	waitRolloutCondition(rollout, v1alpha1.RolloutAvailable, corev1.ConditionTrue)
	assert.Regexp(t, `db\s+Canary\s+Paused\s+1/4\s+34\s+3/3`, h.CLI("list", "rollouts"))
	assert.NoError(t, harness.Contains("get", h.CLI("get", "rollout", "db", "--no-color"), "Paused", "CanaryPauseStep", "1/4"))

	rollout.Abort()
	db.WaitVersions("v1 v1 v1")
	aborted := rollout.WaitPhase(harness.Degraded, "RolloutAborted")
	assert.True(t, aborted.Status.Abort && aborted.Status.AbortedAt != nil)
	rollout.StaysAt(harness.Degraded, 0, stillFor)
	output, err := h.Run(cluster.ReleasedCLI, "status", "db")
	assert.Error(t, err, "status must fail after an abort, however well the pods look: %s", output)
	assert.Equal(t, "app:v2", db.StatefulSet().Spec.Template.Spec.Containers[0].Image)

	rollout.Retry()
	assert.Nil(t, rollout.WaitPausedAt(1).Status.AbortedAt)
	assert.Equal(t, "v1 v1 v2", db.Versions())

	rollout.PromoteFull()
	assert.Contains(t, h.CLI("status", "db"), "Healthy")
	assert.Equal(t, "v2 v2 v2", db.Versions())
	done := rollout.WaitPhase(harness.Healthy).Status
	assert.True(t, done.StableRS == status.CurrentPodHash && !done.PromoteFull && *done.CurrentStepIndex == 4, "%+v", done)
	waitRolloutCondition(rollout, v1alpha1.RolloutCompleted, corev1.ConditionTrue)
	waitRolloutCondition(rollout, v1alpha1.RolloutHealthy, corev1.ConditionTrue)
	for _, reason := range []string{"RolloutUpdated", "ScalingReplicaSet", "RolloutStepCompleted", "RolloutPaused", "RolloutAborted", "RolloutCompleted"} {
		rollout.WaitEvent(reason)
	}
}

func TestStatefulSetNamedInSpecWorkloadRef(t *testing.T) {
	h := harness.New(t)
	db := h.StatefulSet("db", 2)
	rollout := h.NewRollout("canary", "resourcePlugin: {name: statefulset-plugin}",
		"workloadRef: {apiVersion: apps/v1, kind: StatefulSet, name: db}", "strategy: {"+harness.PausingAt(50)+"}")
	rollout.WaitPhase(harness.Healthy)

	db.SetImage("v2")
	rollout.WaitPausedAt(1)
	assert.Equal(t, "v1 v2", db.Versions())
	rollout.Promote()
	rollout.WaitPhase(harness.Healthy)
	assert.Equal(t, "v2 v2", db.Versions())
	rollout.Wait(func(live *api.Rollout) error {
		return harness.Equal("the generation that Argo CD compares", live.Annotations["rollout.argoproj.io/workload-generation"], live.Status.WorkloadObservedGeneration)
	})
}

func TestStatefulSetWithoutSteps(t *testing.T) {
	underBothPolicies(t, func(t *testing.T, h *harness.H, policy func(*appsv1.StatefulSet)) {
		db := h.StatefulSet("db", 3, policy)
		rollout := db.Rollout(withoutSteps)
		db.SetImage("v2")
		rollout.WaitPhase(harness.Healthy)
		assert.Equal(t, "v2 v2 v2", db.Versions())
		assert.Equal(t, map[string]int{"db-0": 1, "db-1": 1, "db-2": 1}, db.Restarts())
	})
}

func TestStatefulSetCountsAndSmallWeights(t *testing.T) {
	h := harness.New(t)
	db := h.StatefulSet("db", 3, harness.Parallel, func(set *appsv1.StatefulSet) { set.Spec.Ordinals = &appsv1.StatefulSetOrdinals{Start: 9} })
	rollout := db.Rollout(`canary: {steps: [{setWeight: 10}, {setWeight: 50}, {pause: {}}, {setCanaryScale: {replicas: 2}}, {pause: {}}]}`)

	db.SetImage("v2")
	rollout.WaitPausedAt(2)
	assert.Equal(t, "v1 v1 v2", db.Versions())
	assert.Equal(t, corev1.EventTypeWarning, rollout.WaitEvent("StepMovesNothing", "step 2").Type)
	rollout.Promote()
	rollout.WaitPausedAt(4)
	assert.Equal(t, "v1 v2 v2", db.Versions())
	assert.Equal(t, map[string]int{"db-10": 1, "db-11": 1}, db.Restarts())
}

func TestStatefulSetTimedPause(t *testing.T) {
	h := harness.New(t)
	db := h.StatefulSet("db", 2, harness.Parallel)
	rollout := db.Rollout(`canary: {steps: [{setWeight: 50}, {pause: {duration: 2s}}]}`)
	db.SetImage("v2")
	rollout.WaitPhase(harness.Healthy)

	var pausedAt time.Time
	for _, change := range h.History().Changes {
		if live, isRollout := change.Object.(*api.Rollout); isRollout && len(live.Status.PauseConditions) > 0 {
			pausedAt = live.Status.PauseConditions[0].StartTime.Time
		}
	}
	require.False(t, pausedAt.IsZero(), "the Rollout never paused")
	assert.GreaterOrEqual(t, h.Pod("db-0").CreationTimestamp.Sub(pausedAt), 2*time.Second)
	assert.Equal(t, "v2 v2", db.Versions())
}

func TestStatefulSetPausedByTheUser(t *testing.T) {
	h := harness.New(t)
	db := h.StatefulSet("db", 2, harness.Parallel)
	rollout := db.Rollout(withoutSteps)
	rollout.Pause()
	db.SetImage("v2")
	rollout.WaitPhase(harness.Paused, "manually paused")
	db.StaysVersions("v1 v1", stillFor)

	rollout.Promote()
	rollout.WaitPhase(harness.Healthy)
	assert.Equal(t, "v2 v2", db.Versions())
}

func TestStatefulSetMinReadySeconds(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ onSet, onRollout int32 }{"of the set": {onSet: 2}, "of the Rollout": {onRollout: 2}} {
		t.Run(name, func(t *testing.T) {
			h := harness.New(t)
			db := h.StatefulSet("db", 2, harness.Parallel, func(set *appsv1.StatefulSet) { set.Spec.MinReadySeconds = c.onSet })
			rollout := db.Rollout(withoutSteps, fmt.Sprintf("minReadySeconds: %d", c.onRollout))
			db.SetImage("v2")
			rollout.WaitPhase(harness.Healthy)
			assert.Equal(t, "v2 v2", db.Versions())
			assert.GreaterOrEqual(t, h.Pod("db-0").CreationTimestamp.Sub(h.Pod("db-1").CreationTimestamp.Time), 2*time.Second)
		})
	}
}

func TestStatefulSetProgressDeadline(t *testing.T) {
	h := harness.New(t)
	db := h.StatefulSet("db", 2, harness.Parallel)
	rollout := db.Rollout(withoutSteps)
	db.SetImage("v2-crashloop")
	rollout.WaitPhase(harness.Progressing, "db-1", "CrashLoopBackOff")

	rollout.Patch("spec: {progressDeadlineSeconds: 2}")
	rollout.WaitPhase(harness.Degraded, "ProgressDeadlineExceeded", "db-1")
	db.StaysVersions("v1 v2-crashloop!", stillFor)

	rollout.Patch("spec: {progressDeadlineAbort: true}")
	rollout.WaitPhase(harness.Degraded, "RolloutAborted")
	db.WaitVersions("v1 v1")
}

func TestStatefulSetDeadlineIsNotPutOffByAPodThatKeepsRecovering(t *testing.T) {
	h := harness.New(t)
	db := h.StatefulSet("db", 2, harness.Parallel)
	rollout := db.Rollout(withoutSteps)
	rollout.Patch("spec: {minReadySeconds: 4, progressDeadlineSeconds: 5, progressDeadlineAbort: true}")
	// The readiness gate keeps the pod from ever being ready for long without the test.
	db.Patch("spec: {template: {spec: {readinessGates: [{conditionType: test/up}], containers: [{name: app, image: 'app:v2'}]}}}")

	up := corev1.ConditionTrue
	h.Eventually(func() error {
		patch := fmt.Appendf(nil, `{"status":{"conditions":[{"type":"test/up","status":%q}]}}`, up)
		if _, err := h.Kube.CoreV1().Pods(h.Namespace).Patch(h.Ctx, "db-1", types.StrategicMergePatchType, patch, metav1.PatchOptions{}, "status"); err == nil {
			up = map[corev1.ConditionStatus]corev1.ConditionStatus{corev1.ConditionTrue: corev1.ConditionFalse, corev1.ConditionFalse: corev1.ConditionTrue}[up]
		}
		return harness.Equal("aborted", rollout.Get().Status.Abort, true)
	})
	db.WaitVersions("v1 v1")
	assert.NotContains(t, db.Restarts(), "db-0")
}

func TestStatefulSetRestart(t *testing.T) {
	h := harness.New(t)
	db := h.StatefulSet("db", 2)
	rollout := db.Rollout(harness.PausingAt(50))
	restart := func() {
		waitForNextSecond()
		rollout.Restart()
		rollout.Wait(func(live *api.Rollout) error {
			return harness.Equal("restartedAt is restartAt", live.Spec.RestartAt.Equal(live.Status.RestartedAt), true)
		})
	}

	restart()
	assert.Equal(t, "1", rollout.WaitPhase(harness.Healthy).Annotations["rollout.argoproj.io/revision"])
	assert.Equal(t, map[string]int{"db-0": 1, "db-1": 1}, db.Restarts())

	db.SetImage("v2")
	rollout.WaitPausedAt(1)
	restart()
	assert.Equal(t, "v1 v2", db.Versions())
	assert.Equal(t, map[string]int{"db-0": 2, "db-1": 3}, db.Restarts())
}

func TestStatefulSetPodsComeBackOnTheirOwnRevision(t *testing.T) {
	h := harness.New(t)
	db := h.StatefulSet("db", 2)
	rollout := harness.PausedCanary(db, 50)

	recreatePod(h, "db-0", "v1")
	db.WaitVersions("v1 v2")
	h.SetPodState("db-0", kubelet.Failed)
	db.WaitVersions("v1 v2")
	recreatePod(h, "db-1", "v2")
	db.WaitVersions("v1 v2")
	assert.Equal(t, map[string]int{"db-0": 2, "db-1": 2}, db.Restarts())

	// A pod that does turn up on the wrong revision is known by its label.
	h.Patch(corev1.SchemeGroupVersion.WithResource("pods"), "db-0", "metadata: {labels: {controller-revision-hash: db-"+rollout.Get().Status.CurrentPodHash+"}}")
	h.Eventually(func() error { return harness.Equal("restarts of db-0", db.Restarts()["db-0"], 3) })
	db.WaitVersions("v1 v2")
}

func TestStatefulSetWaitsForAnUnreadyStablePod(t *testing.T) {
	underBothPolicies(t, func(_ *testing.T, h *harness.H, policy func(*appsv1.StatefulSet)) {
		db := h.StatefulSet("db", 2, policy)
		rollout := db.Rollout(harness.PausingAt(50))
		h.SetPodState("db-0", kubelet.Unready)
		db.SetImage("v2")
		rollout.WaitMessage("waiting for pod db-0 to become ready")
		db.StaysVersions("v1! v1", stillFor)

		h.SetPodState("db-0", kubelet.Healthy)
		rollout.WaitPausedAt(1)
		db.WaitVersions("v1 v2")
	})
}

func TestStatefulSetBrokenCanaryDoesNotSpread(t *testing.T) {
	h := harness.New(t)
	db := h.StatefulSet("db", 3, harness.Parallel)
	db.Rollout(withoutSteps)
	db.SetImage("v2-neverready")
	db.WaitVersions("v1 v1 v2-neverready!")

	h.SetPodState("db-1", kubelet.Unready)
	db.StaysVersions("v1 v1! v2-neverready!", stillFor)
	recreatePod(h, "db-1", "v1")
	db.WaitVersions("v1 v1 v2-neverready!")
}

func TestStatefulSetUpdateMendsABrokenPodBelowHealthyOnes(t *testing.T) {
	h := harness.New(t)
	db := h.StatefulSet("db", 2)
	rollout := db.Rollout(withoutSteps)
	h.SetPodState("db-0", kubelet.Unready)
	db.SetImage("v2")
	rollout.WaitPhase(harness.Healthy)
	assert.Equal(t, "v2 v2", db.Versions())
	assert.Equal(t, closedPartition, partitionOf(db))
}
