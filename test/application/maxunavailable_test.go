package application_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/database"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/harness"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/kubelet"
)

func atOnce(limit string) string { return "resourcePlugin: {config: {maxUnavailable: " + limit + "}}" }

// slowToStart leaves time for the rest of a batch to be taken.
func slowToStart(set *appsv1.StatefulSet) {
	set.Spec.Template.Annotations = map[string]string{kubelet.StartupAnnotation: "2s"}
}

// mostDown is the most pods that were down at once, from the first time that one of the version was taken.
func (f *fixture) mostDown(version string) (most int) {
	f.T.Helper()
	down, began := map[string]bool{}, false
	for _, change := range f.History().Changes {
		pod, isPod := change.Object.(*corev1.Pod)
		if !isPod {
			continue
		}
		if down[pod.Name] = true; !change.Deleted && !strings.HasSuffix(harness.Version(*pod), "!") {
			delete(down, pod.Name)
		}
		if began = began || (pod.DeletionTimestamp != nil && harness.Version(*pod) == version+"!"); began {
			most = max(most, len(down))
		}
	}
	return most
}

func TestMaxUnavailableMovesSeveralPodsInBothDirections(t *testing.T) {
	t.Parallel()
	for name, limit := range map[string]string{"number": "2", "percentage": "59%"} {
		t.Run(name, func(t *testing.T) {
			f := newSet(t, 5, slowToStart)
			f.rollout = f.workload.Rollout(harness.PausingAt(60, 100), atOnce(limit))
			f.workload.SetImage("v2")
			f.rollout.WaitPausedAt(1)
			assert.Equal(t, "v1 v1 v2 v2 v2", f.workload.Versions())
			assert.Equal(t, 2, f.mostDown("v1"))
			f.rollout.Promote()
			f.rollout.WaitPausedAt(3)
			f.rollout.Abort()
			f.waitAborted()
			assert.Equal(t, 2, f.mostDown("v2"))
			assert.Equal(t, map[string]int{"db-0": 2, "db-1": 2, "db-2": 2, "db-3": 2, "db-4": 2}, f.workload.Restarts())
			assert.Empty(t, f.db.Calls())
		})
	}
}

func TestMaxUnavailableStopsAtABrokenBatch(t *testing.T) {
	f := newSet(t, 4)
	f.rollout = f.workload.Rollout(noSteps, atOnce("2"))
	f.workload.SetImage("v2-neverready")
	f.workload.WaitVersions("v1 v1 v2-neverready! v2-neverready!")
	f.workload.StaysVersions("v1 v1 v2-neverready! v2-neverready!", twoProbes)
	f.rollout.Abort()
	f.waitAborted()
}

func TestMaxUnavailableKeepsWithinABudget(t *testing.T) {
	t.Parallel()
	for name, block := range map[string]string{"alone": "{}", "with checks": harness.Application(harness.CaughtUp, harness.Drain, harness.Undrain)} {
		t.Run(name, func(t *testing.T) {
			f := newSet(t, 4, slowToStart)
			f.budget("maxUnavailable: 2")
			f.rollout = f.workload.Rollout(noSteps, atOnce("3"), block)
			f.workload.SetImage("v2")
			f.waitUpdated()
			assert.Equal(t, 2, f.mostDown("v1"))
		})
	}
}

func TestMaxUnavailableHasChecksHoldBetweenBatchesAndKeepsTheLeader(t *testing.T) {
	f := newSet(t, 4, slowToStart)
	catchUp := f.db.Lag("db-2:v2")
	f.rollout = f.workload.Rollout(noSteps, atOnce("2"), harness.Application(harness.ByRole, harness.CaughtUp, harness.Switchover))
	f.workload.SetImage("v2")
	f.workload.WaitVersions("v1 v2 v2 v1")
	f.rollout.WaitMessage("caught-up", "db-2")
	f.workload.StaysVersions("v1 v2 v2 v1", twoProbes)
	assert.Equal(t, 2, f.mostDown("v1"))

	catchUp()
	f.waitUpdated()
	assert.Equal(t, []string{"stop db-0:v1", "POST /switchover db-3:v1", "lead " + f.successor(), "stop db-3:v1"}, f.db.Story()[2:])
	assert.Empty(t, f.db.Events("*", database.FailedOver))
}

func TestMaxUnavailableIsOneUnderOrderedReady(t *testing.T) {
	f := newSet(t, 3, ordered)
	f.rollout = f.workload.Rollout(noSteps, atOnce("2"))
	assert.Equal(t, corev1.EventTypeWarning, f.rollout.WaitEvent("FieldIgnored", "maxUnavailable", "OrderedReady").Type)
	f.workload.SetImage("v2")
	f.waitUpdated()
	assert.Equal(t, 1, f.mostDown("v1"))
}

func TestMaxUnavailableOfTheStrategyHasNoEffect(t *testing.T) {
	f := newSet(t, 3, func(set *appsv1.StatefulSet) {
		set.Spec.UpdateStrategy.Type = appsv1.RollingUpdateStatefulSetStrategyType
		set.Spec.UpdateStrategy.RollingUpdate = &appsv1.RollingUpdateStatefulSetStrategy{MaxUnavailable: new(intstr.FromInt32(3))}
	})
	f.update("canary: {maxUnavailable: 3}", harness.CaughtUp)
	f.waitUpdated()
	assert.Equal(t, 1, f.mostDown("v1"))
}

func TestMaxUnavailableMustBeACountOrAPercentage(t *testing.T) {
	f := newSet(t, 1)
	for _, limit := range []string{"-1", "many", "1.5", "[2]"} {
		f.workload.NewRollout(noSteps, atOnce(limit)).WaitInvalid("maxUnavailable")
	}
}
