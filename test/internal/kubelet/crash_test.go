package kubelet

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
)

func TestCrashesFollowKubernetesBackOff(t *testing.T) {
	start := time.Unix(1e9, 0)
	// story follows the kubelet's own wake-ups for ten minutes, and lists each as "second:restarts:state".
	story := func(annotations map[string]string, toldAfter time.Duration) (moments []string) {
		pod := &corev1.Pod{Spec: corev1.PodSpec{RestartPolicy: corev1.RestartPolicyAlways, Containers: []corev1.Container{{Name: "app"}}}}
		pod.Annotations = annotations
		for now, due := start, time.Second; due > 0 && now.Sub(start) < 10*time.Minute; now = now.Add(due) {
			due = advance(pod, &pod.Status, sandbox{admitted: start, toldToCrash: start.Add(toldAfter)}, Options{}, now)
			assert.Equal(t, corev1.PodRunning, pod.Status.Phase)
			state := map[bool]string{true: "up", false: "down"}[HasCondition(&pod.Status, corev1.PodReady)]
			if pod.Status.ContainerStatuses[0].State.Waiting != nil {
				state = "backing-off"
			}
			moments = append(moments, fmt.Sprint(now.Sub(start).Seconds(), ":", pod.Status.ContainerStatuses[0].RestartCount, ":", state))
		}
		return moments
	}
	assert.Equal(t, []string{
		"0:0:up", "8:0:down", "9:1:up", "17:1:down", "22:1:backing-off", "27:2:up", "35:2:down", "40:2:backing-off",
		"55:3:up", "63:3:down", "68:3:backing-off", "103:4:up", "111:4:down", "116:4:backing-off",
		"191:5:up", "199:5:down", "204:5:backing-off", "359:6:up", "367:6:down", "372:6:backing-off",
	}, story(map[string]string{CrashAfterAnnotation: "8s", BackOffScaleAnnotation: "1"}, 0))
	assert.Equal(t, []string{"0:0:up", "30:0:down", "30.1:1:up", "32.1:1:down", "32.6:1:backing-off", "33.1:2:up"},
		story(map[string]string{CrashAfterAnnotation: "2s", CrashesAnnotation: "2"}, 30*time.Second))
}
