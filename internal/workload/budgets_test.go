package workload

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
)

const wayPast = "config.disruptionBudgets: ignore"

func budgetOverThree(name string, healthy, desired int32) *policyv1.PodDisruptionBudget {
	return &policyv1.PodDisruptionBudget{
		ObjectMeta: metav1.ObjectMeta{Name: name, Generation: 1},
		Spec:       policyv1.PodDisruptionBudgetSpec{Selector: &metav1.LabelSelector{}},
		Status: policyv1.PodDisruptionBudgetStatus{
			ObservedGeneration: 1, ExpectedPods: 3, CurrentHealthy: healthy, DesiredHealthy: desired, DisruptionsAllowed: max(healthy-desired, 0),
		},
	}
}

func TestOnlyALastingObstacleNamesTheWayPast(t *testing.T) {
	pod := &Pod{Pod: &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: "db-2"}}}
	reason := func(budgets ...*policyv1.PodDisruptionBudget) string {
		return Budgets(budgets).ReasonToKeep(pod, resourceplugin.Goal{}, 3)
	}
	const waiting = "waiting for PodDisruptionBudget quorum to allow evicting pod db-2"
	justEdited := budgetOverThree("quorum", 3, 3)
	justEdited.Generation++

	assert.Empty(t, reason(budgetOverThree("quorum", 3, 2)))
	assert.Equal(t, waiting, reason(budgetOverThree("quorum", 2, 2)))
	assert.Equal(t, waiting, reason(justEdited))
	assert.Regexp(t, "quorum.*"+wayPast, reason(budgetOverThree("quorum", 2, 3)))
	assert.Regexp(t, "all and quorum.*"+wayPast, reason(budgetOverThree("quorum", 3, 1), budgetOverThree("all", 3, 1)))

	spent := Budgets{budgetOverThree("quorum", 2, 2)}
	assert.EqualError(t, spent.asRefusal(apierrors.NewTooManyRequests("Cannot evict pod", 0), pod), waiting)
	assert.Regexp(t, "drain.example.com.*"+wayPast, spent.asRefusal(apierrors.NewTooManyRequests(`admission webhook "drain.example.com" denied the request`, 0), pod))
	assert.NoError(t, spent.asRefusal(errors.New("connection reset"), pod))
}
