package e2e

import (
	"fmt"
	"testing"
	"time"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	"github.com/stretchr/testify/assert"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/harness"
)

const (
	closedPartition = 1 << 30
	// stillFor is how long a test watches for something that must not happen.
	stillFor = time.Second

	withoutSteps = "canary: {}"
	holdOnAbort  = "resourcePlugin: {config: {onAbort: hold}}"
)

func underBothPolicies(t *testing.T, test func(t *testing.T, h *harness.H, policy func(*appsv1.StatefulSet))) {
	t.Parallel()
	for _, policy := range []appsv1.PodManagementPolicyType{appsv1.OrderedReadyPodManagement, appsv1.ParallelPodManagement} {
		t.Run(string(policy), func(t *testing.T) {
			test(t, harness.New(t), func(set *appsv1.StatefulSet) { set.Spec.PodManagementPolicy = policy })
		})
	}
}

func startingOn(version string) func(*appsv1.StatefulSet) {
	return func(set *appsv1.StatefulSet) { set.Spec.Template.Spec.Containers[0].Image = "app:" + version }
}

func partitionedAt(partition int32) func(*appsv1.StatefulSet) {
	return func(set *appsv1.StatefulSet) {
		set.Spec.UpdateStrategy.RollingUpdate = &appsv1.RollingUpdateStatefulSetStrategy{Partition: &partition}
	}
}

// partitionOf is -1 for a set that has none.
func partitionOf(db *harness.Workload) int {
	if rolling := db.StatefulSet().Spec.UpdateStrategy.RollingUpdate; rolling != nil {
		return int(*rolling.Partition)
	}
	return -1
}

func waitPartition(h *harness.H, db *harness.Workload, want int) {
	h.T.Helper()
	h.Eventually(func() error { return harness.Equal("partition", partitionOf(db), want) })
}

// recreatePod deletes a pod, as a drain would, and requires its first successor to have this version.
func recreatePod(h *harness.H, name, version string) {
	h.T.Helper()
	old := h.Pod(name)
	h.DeletePod(name)
	h.Eventually(func() error {
		passedOld := false
		for _, change := range h.History().Changes {
			if pod, isPod := change.Object.(*corev1.Pod); isPod && pod.UID == old.UID {
				passedOld = true
			} else if isPod && pod.Name == name && passedOld {
				assert.Equal(h.T, "app:"+version, pod.Spec.Containers[0].Image, "the successor of "+name)
				return nil
			}
		}
		return fmt.Errorf("pod %s has no successor", name)
	})
}

func waitRolloutCondition(rollout *harness.Rollout, kind v1alpha1.RolloutConditionType, want corev1.ConditionStatus, message ...string) {
	rollout.Wait(func(live *api.Rollout) error {
		for _, condition := range live.Status.Conditions {
			if condition.Type == kind && condition.Status == want {
				return harness.Contains(string(kind), condition.Message, message...)
			} else if condition.Type == kind {
				return harness.Equal(string(kind), condition.Status, want)
			}
		}
		return harness.Equal(string(kind), corev1.ConditionFalse, want)
	})
}

// waitForNextSecond separates two things whose timestamps are compared.
func waitForNextSecond() { time.Sleep(time.Until(time.Now().Truncate(time.Second).Add(time.Second))) }
