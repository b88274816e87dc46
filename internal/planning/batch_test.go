package planning

import (
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/workload"
)

// readyUnit is a lead and two followers.
func readyUnit(name string) *workload.Pod {
	pod := func(name string) *workload.Pod {
		return &workload.Pod{Pod: &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: name}}, Revision: "one", Ready: true, Available: true}
	}
	lead := pod(name)
	lead.Unit = &workload.Unit{Followers: []*workload.Pod{pod(name + "-1"), pod(name + "-2")}}
	return lead
}

func TestABudgetMustAllowEveryPodOfAUnit(t *testing.T) {
	refusal := func(allowed int32, units ...*workload.Pod) *Refusal {
		budget := &policyv1.PodDisruptionBudget{ObjectMeta: metav1.ObjectMeta{Name: "all"}}
		budget.Spec.Selector, budget.Status.DisruptionsAllowed = &metav1.LabelSelector{}, allowed
		_, refused := Limits{Budgets: workload.Budgets{budget}, Units: units, MaxUnavailable: 2, Most: 1}.Batch([]Candidate{{Pod: units[0]}})
		return refused
	}
	assert.Nil(t, refusal(3, readyUnit("a")))
	assert.Contains(t, refusal(2, readyUnit("a")).Message, "PodDisruptionBudget all to allow evicting pod a together with the rest of its unit")

	leaving := readyUnit("b")
	leaving.Ready, leaving.Terminating = false, true
	assert.NotNil(t, refusal(4, readyUnit("a"), leaving), "the followers of a removed lead are as good as gone")
	assert.Nil(t, refusal(5, readyUnit("a"), leaving))
}
