package daemonset

import (
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
)

func TestTolerationsCompareNumbers(t *testing.T) {
	for _, c := range []struct {
		toleration corev1.Toleration
		value      string
		want       bool
	}{
		{corev1.Toleration{Key: "tier", Operator: "Gt", Value: "9"}, "10", true},
		{corev1.Toleration{Key: "tier", Operator: "Gt", Value: "9"}, "9", false},
		{corev1.Toleration{Key: "tier", Operator: "Gt", Value: "9"}, "010", false},
		{corev1.Toleration{Key: "tier", Operator: "Lt", Value: "10"}, "9", true},
		{corev1.Toleration{Key: "tier", Operator: "Lt", Value: "10"}, "10", false},
		{corev1.Toleration{Key: "tier", Operator: "Lt", Value: "10"}, "low", false},
		{corev1.Toleration{Key: "other", Operator: "Lt", Value: "10"}, "9", false},
		{corev1.Toleration{Key: "tier", Operator: "Lt", Value: "10", Effect: corev1.TaintEffectNoExecute}, "9", false},
		{corev1.Toleration{Key: "tier", Value: "9"}, "9", true},
		{corev1.Toleration{Key: "tier", Value: "9"}, "10", false},
	} {
		taint := corev1.Taint{Key: "tier", Value: c.value, Effect: corev1.TaintEffectNoSchedule}
		assert.Equal(t, c.want, tolerates([]corev1.Toleration{c.toleration}, taint), "%+v", c)
	}
}
