package e2e

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/harness"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/kubelet"
)

// applyQuorumBudget covers every pod of the namespace.
func applyQuorumBudget(h *harness.H, minAvailable int) {
	h.T.Helper()
	h.Apply(fmt.Sprintf("{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: quorum}, spec: {minAvailable: %d, selector: {}}}", minAvailable))
	h.Eventually(func() error {
		budget, err := h.Kube.PolicyV1().PodDisruptionBudgets(h.Namespace).Get(h.Ctx, "quorum", metav1.GetOptions{})
		require.NoError(h.T, err)
		return harness.Equal("the budget's observed generation", budget.Status.ObservedGeneration, budget.Generation)
	})
}

// mostPodsDown is the most pods that were ever down at once, after all of them had first been up.
func mostPodsDown(h *harness.H, total int) int {
	up, started, most := map[string]bool{}, false, 0
	for _, change := range h.History().Changes {
		if pod, isPod := change.Object.(*corev1.Pod); isPod {
			if up[pod.Name] = true; pod.DeletionTimestamp != nil || !kubelet.HasCondition(&pod.Status, corev1.PodReady) {
				delete(up, pod.Name)
			}
			if started = started || len(up) == total; started {
				most = max(most, total-len(up))
			}
		}
	}
	return most
}

func TestStatefulSetObeysItsBudgetInBothDirections(t *testing.T) {
	h := harness.New(t)
	db := h.StatefulSet("db", 2, harness.Parallel)
	applyQuorumBudget(h, 2)
	rollout := db.Rollout(harness.PausingAt(100))
	db.SetImage("v2")
	rollout.WaitMessage("PodDisruptionBudget quorum", "db-1")
	db.StaysVersions("v1 v1", stillFor)
	applyQuorumBudget(h, 1)
	rollout.WaitPausedAt(1)

	applyQuorumBudget(h, 2)
	rollout.Abort()
	rollout.WaitMessage("PodDisruptionBudget quorum", "db-1")
	db.StaysVersions("v2 v2", stillFor)

	// The budget would refuse to evict the very pod that spends it.
	h.SetPodState("db-0", kubelet.Unready)
	db.WaitVersions("v1 v2")
	applyQuorumBudget(h, 1)
	db.WaitVersions("v1 v1")
}

func TestStatefulSetsUnderOneBudgetTakeTurns(t *testing.T) {
	h := harness.New(t)
	zones := []*harness.Workload{h.StatefulSet("zone-a", 2, harness.Parallel), h.StatefulSet("zone-b", 2)}
	applyQuorumBudget(h, 3)
	rollouts := []*harness.Rollout{zones[0].Rollout(withoutSteps), zones[1].Rollout(withoutSteps)}
	for _, zone := range zones {
		zone.SetImage("v2")
	}
	for i, zone := range zones {
		rollouts[i].WaitPhase(harness.Healthy)
		assert.Equal(t, "v2 v2", zone.Versions())
	}
	assert.Equal(t, 1, mostPodsDown(h, 4))
}

func TestStatefulSetSharesItsBudgetWithADrain(t *testing.T) {
	h := harness.New(t)
	db := h.StatefulSet("db", 1)
	h.StatefulSet("peer", 1, func(set *appsv1.StatefulSet) {
		set.Spec.Template.Annotations = map[string]string{kubelet.StartupAnnotation: "1s"}
	})
	applyQuorumBudget(h, 1)
	rollout := db.Rollout(withoutSteps)

	h.Eventually(func() error {
		return h.Kube.CoreV1().Pods(h.Namespace).EvictV1(h.Ctx, &policyv1.Eviction{ObjectMeta: metav1.ObjectMeta{Name: "peer-0"}})
	})
	db.SetImage("v2")
	rollout.WaitPhase(harness.Healthy)
	assert.Equal(t, "v2", db.Versions())
	assert.Equal(t, 1, mostPodsDown(h, 2))
}
