package daemonset

import (
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
)

// Kubernetes 1.35 adds these operators, which our API types would take to match no taint. An API server refuses them
// unless its feature gate is on, so a template that has one is in a cluster that honours it.
const (
	tolerationLessThan    corev1.TolerationOperator = "Lt"
	tolerationGreaterThan corev1.TolerationOperator = "Gt"
)

func tolerates(tolerations []corev1.Toleration, taint corev1.Taint) bool {
	return slices.ContainsFunc(tolerations, func(toleration corev1.Toleration) bool {
		if isWithinBound(taint, toleration) {
			// The key and the effect must still match.
			toleration.Operator = corev1.TolerationOpExists
		}
		return toleration.ToleratesTaint(&taint)
	})
}

// isWithinBound reports whether the toleration compares numbers, and the taint's is on the side that it asks for.
func isWithinBound(taint corev1.Taint, toleration corev1.Toleration) bool {
	if toleration.Operator != tolerationLessThan && toleration.Operator != tolerationGreaterThan {
		return false
	}
	value, valueIsNumber := plainInteger(taint.Value)
	bound, boundIsNumber := plainInteger(toleration.Value)
	if !valueIsNumber || !boundIsNumber {
		return false
	}
	if toleration.Operator == tolerationLessThan {
		return value < bound
	}
	return value > bound
}

// plainInteger refuses a plus sign and leading zeros, as Kubernetes does.
func plainInteger(text string) (int64, bool) {
	number, err := strconv.ParseInt(text, 10, 64)
	return number, err == nil && strconv.FormatInt(number, 10) == text
}
