package watch

import (
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
)

// Urgency says how soon a Rollout should hear of a change. It hears of every one.
type Urgency int

const (
	// Urgent is a change that may let an update go on, or call for a repair.
	Urgent Urgency = iota
	// Minor is a stage in a pod's start or shutdown, of which each has several in a row. So is a change to a workload
	// that leaves its spec and its progress as they were, such as a count of those stages.
	Minor
)

// urgencyOf takes an object before and after a change. Either is nil if it did not exist then.
func urgencyOf(before, after metav1.Object) Urgency {
	if staysOutOfService := isPodOutOfService(before) && isPodOutOfService(after); staysOutOfService || staysAtSameProgress(before, after) {
		return Minor
	}
	return Urgent
}

// isPodOutOfService is true of a pod that takes no traffic, and of one that does not exist.
func isPodOutOfService(object metav1.Object) bool {
	pod, isPod := object.(*corev1.Pod)
	return object == nil || (isPod && !api.TakesTraffic(pod))
}

func staysAtSameProgress(before, after metav1.Object) bool {
	earlier, wasWorkload := progressOf(before)
	later, isWorkload := progressOf(after)
	return wasWorkload && isWorkload && earlier == later
}

// progress is how far a workload's own controller has got with its spec.
type progress struct {
	generation, observedGeneration  int64
	currentRevision, updateRevision string
}

func progressOf(object metav1.Object) (_ progress, isWorkload bool) {
	switch set := object.(type) {
	case *appsv1.StatefulSet:
		return progress{set.Generation, set.Status.ObservedGeneration, set.Status.CurrentRevision, set.Status.UpdateRevision}, true
	case *appsv1.DaemonSet:
		return progress{generation: set.Generation, observedGeneration: set.Status.ObservedGeneration}, true
	}
	return progress{}, false
}
