package watch

import (
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestTheSchedulersReasonCountsOnlyUntilThePodHasANode(t *testing.T) {
	pod := &corev1.Pod{Status: corev1.PodStatus{
		Conditions: []corev1.PodCondition{{Type: corev1.PodScheduled, Status: corev1.ConditionFalse, Reason: corev1.PodReasonSchedulerError}},
	}}
	assert.Equal(t, corev1.PodReasonSchedulerError, trimPod(pod).Status.Reason)

	pod.Spec.NodeName = "node"
	pod.Status.ContainerStatuses = []corev1.ContainerStatus{{State: corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: "ErrImagePull"}}}}
	assert.Equal(t, "ErrImagePull", trimPod(pod).Status.Reason)
}

func TestACrashIsTheReasonBeforeTheKubeletBacksOff(t *testing.T) {
	ended := func(reason string, code int32) []corev1.ContainerStatus {
		return []corev1.ContainerStatus{{State: corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{Reason: reason, ExitCode: code}}}}
	}
	pod := &corev1.Pod{Status: corev1.PodStatus{InitContainerStatuses: ended("Completed", 0), ContainerStatuses: ended("OOMKilled", 137)}}
	assert.Equal(t, "OOMKilled", trimPod(pod).Status.Reason)
}

func TestAFirstCrashIsKeptBeforeTheRestartButNotACompletedInitContainer(t *testing.T) {
	ended := func(code int32) []corev1.ContainerStatus {
		return []corev1.ContainerStatus{{State: corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{ExitCode: code}}}}
	}
	trimmed := trimPod(&corev1.Pod{Status: corev1.PodStatus{InitContainerStatuses: append(ended(0), ended(1)...), ContainerStatuses: ended(0)}})
	assert.Equal(t, ended(1), trimmed.Status.InitContainerStatuses)
	assert.Equal(t, ended(0), trimmed.Status.ContainerStatuses)
}

func TestOnlyContainersThatHaveRestartedAreKept(t *testing.T) {
	restarted := corev1.ContainerStatus{
		Name: "db", RestartCount: 2,
		State: corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: metav1.Unix(30, 0)}},
		LastTerminationState: corev1.ContainerState{
			Terminated: &corev1.ContainerStateTerminated{ExitCode: 137, StartedAt: metav1.Unix(10, 0), FinishedAt: metav1.Unix(20, 0)},
		},
	}
	full := *restarted.DeepCopy()
	full.Image, full.LastTerminationState.Terminated.Message = "db:v1", "a long log"
	containers := []corev1.ContainerStatus{{Name: "steady", State: restarted.State}, full}

	trimmed := trimPod(&corev1.Pod{Status: corev1.PodStatus{InitContainerStatuses: containers, ContainerStatuses: containers}})
	assert.Equal(t, []corev1.ContainerStatus{restarted}, trimmed.Status.InitContainerStatuses)
	assert.Equal(t, []corev1.ContainerStatus{restarted}, trimmed.Status.ContainerStatuses)
	assert.Equal(t, trimmed, trimPod(trimmed.DeepCopy()))
}
