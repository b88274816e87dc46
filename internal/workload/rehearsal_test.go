package workload

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestAReplacementIsUnderWayUntilItFailsOrIsOverdue(t *testing.T) {
	now := time.Now()
	pod := func(age time.Duration, waiting string) *Pod {
		at := metav1.NewTime(now.Add(-age))
		return &Pod{Pod: &corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{CreationTimestamp: at, DeletionTimestamp: &at},
			Status:     corev1.PodStatus{ContainerStatuses: []corev1.ContainerStatus{{State: corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: waiting}}}}},
		}}
	}
	assert.True(t, pod(time.Second, "ContainerCreating").isArriving(now))
	assert.False(t, pod(time.Second, "ImagePullBackOff").isArriving(now))
	assert.False(t, pod(time.Hour, "ContainerCreating").isArriving(now))

	r := &Rehearsal{readAt: now}
	assert.True(t, r.IsLeaving(pod(-time.Hour, "")))
	assert.False(t, r.IsLeaving(pod(time.Hour, "")))
	assert.False(t, r.IsLeaving(nil))
}
