package guarantee

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/kubelet"
)

// addBudget covers every pod, unless the spec has a selector of its own.
func (s *story) addBudget(t *testing.T, spec string, disruptionsAllowed int32) {
	budget := &policyv1.PodDisruptionBudget{Spec: policyv1.PodDisruptionBudgetSpec{Selector: &metav1.LabelSelector{}}}
	require.NoError(t, yaml.UnmarshalStrict([]byte(spec), &budget.Spec))
	budget.Status.DisruptionsAllowed = disruptionsAllowed
	s.record(budget)
}

func (s *story) setPartition(partition int32) {
	s.partition = partition
	s.writeWorkload()
}

func (s *story) disrupt(i int, reason string) {
	s.editPod(i, func(p *corev1.Pod) {
		p.Status.Conditions = append(p.Status.Conditions, corev1.PodCondition{Type: corev1.DisruptionTarget, Status: corev1.ConditionTrue, Reason: reason})
	})
	s.take(i)
}

func TestDisruptionBudgets(t *testing.T) {
	under := func(s *story, spec string) { s.addBudget(t, spec, 0); s.wait(2 * cacheLag); s.step(0) }
	judge(t, []tale{
		{"a pod is deleted beyond minAvailable", daemon, Gentle, func(s *story) { under(s, "minAvailable: 4"); s.take(3) }},
		{"the same for a share", set, Gentle, func(s *story) { under(s, "minAvailable: 80%"); s.take(3) }},
		{"the partition is lowered beyond maxUnavailable", set, Gentle, func(s *story) { under(s, "maxUnavailable: 0"); s.setPartition(3); s.take(3) }},
		{"there is room", set, "", func(s *story) { under(s, "maxUnavailable: 1"); s.replace("v2", 3, 2) }},
		{"another's pod has spent the room", set, Gentle, func(s *story) { s.record(&corev1.Pod{}); under(s, "maxUnavailable: 1"); s.take(3) }},
		{"a pod is lost in the same instant", set, "", func(s *story) { under(s, "minAvailable: 3"); s.setReady(0, corev1.ConditionFalse); s.take(3) }},
		{"the budget covers other pods", set, "", func(s *story) { under(s, "{minAvailable: 4, selector: {matchLabels: {app: other}}}"); s.take(3) }},
		{"the API server admits an eviction", set, "", func(s *story) { under(s, "minAvailable: 4"); s.disrupt(3, "EvictionByEvictionAPI") }},
		{"the pod is broken", set, "", func(s *story) { under(s, "minAvailable: 4"); s.setReady(3, corev1.ConditionFalse); s.take(3) }},
		{"budgets are turned off", set, "", func(s *story) {
			s.configure(map[string]any{"disruptionBudgets": "ignore"})
			under(s, "minAvailable: 4")
			s.take(3)
		}},
		{"the budget comes after the partition", set, "", func(s *story) { s.step(0); s.setPartition(3); under(s, "minAvailable: 4"); s.take(3) }},
		{"a second change", set, "", func(s *story) {
			s.pauseAtHalf()
			s.setPartition(2)
			under(s, "minAvailable: 4")
			s.setImage("v3")
			s.replace("v3", 3, 2)
		}},
	})
}

func TestOnlyASpentBudgetExplainsAStalledAbort(t *testing.T) {
	stall := func(s *story) {
		s.pauseAtHalf()
		s.abort()
		s.answer(func(r *api.Rollout) { r.Status.Message = "waiting for PodDisruptionBudget db" })
		s.wait(2 * patience)
	}
	judge(t, []tale{
		{"there is no budget", set, Reversible, stall},
		{"the budget has room", set, Reversible, func(s *story) { s.addBudget(t, "minAvailable: 1", 3); stall(s) }},
		{"the budget is spent", set, "", func(s *story) { s.addBudget(t, "minAvailable: 4", 0); stall(s) }},
		{"the status drops the abort", set, Reversible, func(s *story) { s.pauseAtHalf(); s.abort(); s.answer(forgetAbort); s.wait(2 * patience) }},
	})
}

func TestAPodThatHasJustComeUp(t *testing.T) {
	twoDown := func(s *story) {
		s.setReady(0, corev1.ConditionFalse)
		s.setReady(3, corev1.ConditionFalse)
		s.step(0)
	}
	up := func(s *story) { s.setReady(3, corev1.ConditionTrue) }
	judge(t, []tale{
		{"is deleted", daemon, Gentle, func(s *story) { twoDown(s); up(s); s.take(3) }},
		{"is deleted below the partition", set, Gentle, func(s *story) { twoDown(s); up(s); s.take(3) }},
		{"was down when the partition was lowered", set, "", func(s *story) { twoDown(s); s.setPartition(3); up(s); s.take(3) }},
		{"is evicted after that", set, Gentle, func(s *story) { twoDown(s); s.setPartition(3); up(s); s.disrupt(3, "EvictionByEvictionAPI") }},
		{"came up between the controller's read and its write", set, "", func(s *story) { twoDown(s); up(s); s.setPartition(3); s.take(3) }},
		{"came up before the controller's previous write", set, Gentle, func(s *story) { twoDown(s); up(s); s.step(0); s.setPartition(3); s.take(3) }},
		{"came up long before", set, Gentle, func(s *story) { twoDown(s); up(s); s.wait(2 * cacheLag); s.setPartition(3); s.take(3) }},
	})
}

func TestWhatKubernetesDoesToNodes(t *testing.T) {
	taint := func(s *story, i int, effect corev1.TaintEffect) {
		node := kubelet.Node(s.node(i), "zone-a")
		node.Spec.Taints = []corev1.Taint{{Key: "out", Effect: effect}}
		s.record(node)
	}
	joined := func(s *story, ago time.Duration) {
		node := kubelet.Node(s.node(4), "zone-a")
		node.CreationTimestamp = metav1.NewTime(s.now)
		s.record(node)
		s.create(4, "v1")
		s.wait(ago)
		s.step(0)
	}
	judge(t, []tale{
		{"a pod is evicted for a taint", set, "", func(s *story) { s.disrupt(3, "DeletionByTaintManager") }},
		{"a daemon pod is removed for a taint", daemon, "", func(s *story) { taint(s, 3, corev1.TaintEffectNoExecute); s.take(3) }},
		{"a tainted node is left out of the promotion", daemon, "", func(s *story) {
			taint(s, 0, corev1.TaintEffectNoSchedule)
			s.skipTo(3)
			s.replace("v2", 3, 2, 1)
			s.answer(makeStable)
		}},
		{"a joining node costs no budget", daemon, "", func(s *story) { joined(s, time.Minute); s.take(3) }},
		{"a node that never gets its pod does", daemon, Gentle, func(s *story) { joined(s, 2*joinGrace); s.take(3) }},
	})
}
