package watch

import (
	"testing"

	"github.com/stretchr/testify/assert"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestOnlyTheStagesOfAPodAndTheirCountsAreMinor(t *testing.T) {
	starting := &corev1.Pod{}
	ready := &corev1.Pod{Status: corev1.PodStatus{Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}}}
	leaving := ready.DeepCopy()
	leaving.DeletionTimestamp = &metav1.Time{}
	set := func(status appsv1.StatefulSetStatus) *appsv1.StatefulSet { return &appsv1.StatefulSet{Status: status} }
	edited := metav1.ObjectMeta{Generation: 1}

	for name, c := range map[string]struct {
		before, after metav1.Object
		want          Urgency
	}{
		"a pod is created":             {nil, starting, Minor},
		"it is bound":                  {starting, starting, Minor},
		"it becomes ready":             {starting, ready, Urgent},
		"it is relabelled":             {ready, ready, Urgent},
		"it fails":                     {ready, starting, Urgent},
		"it is evicted":                {ready, leaving, Urgent},
		"it has shut down":             {leaving, nil, Minor},
		"it is deleted at once":        {ready, nil, Urgent},
		"a set counts a pod":           {&appsv1.StatefulSet{}, set(appsv1.StatefulSetStatus{ReadyReplicas: 1}), Minor},
		"it is edited":                 {&appsv1.StatefulSet{}, &appsv1.StatefulSet{ObjectMeta: edited}, Urgent},
		"it is observed":               {&appsv1.StatefulSet{}, set(appsv1.StatefulSetStatus{ObservedGeneration: 1}), Urgent},
		"its pin moves":                {&appsv1.StatefulSet{}, set(appsv1.StatefulSetStatus{CurrentRevision: "v2"}), Urgent},
		"it is deleted":                {&appsv1.StatefulSet{}, nil, Urgent},
		"a DaemonSet counts a pod":     {&appsv1.DaemonSet{}, &appsv1.DaemonSet{Status: appsv1.DaemonSetStatus{NumberReady: 1}}, Minor},
		"a DaemonSet is edited":        {&appsv1.DaemonSet{}, &appsv1.DaemonSet{ObjectMeta: edited}, Urgent},
		"another kind changes":         {&policyv1.PodDisruptionBudget{}, &policyv1.PodDisruptionBudget{}, Urgent},
		"another kind has a new thing": {nil, &policyv1.PodDisruptionBudget{}, Urgent},
	} {
		assert.Equal(t, c.want, urgencyOf(c.before, c.after), name)
	}
}
